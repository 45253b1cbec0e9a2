from .client import Client as Client
from .server import Server as Server
