import threading
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn

from legal_keras import briefs
from legal_keras.app.application import create_app
from legal_keras.app.worker import Worker
from legal_keras.serving.http_io import listen


@contextmanager
def running(open_model, host_names=()):
    """Serves the app on loopback, and yields a client of it."""
    app = create_app(Worker(open_model), host_names)
    server = uvicorn.Server(uvicorn.Config(app, ws="none", lifespan="off", log_config=None))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        with httpx2.Client(base_url=url, timeout=120, trust_env=False) as client:
            yield client
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="session")
def app(preset, charge_preset):
    """A client of the app with the presets."""
    roles = briefs._load_preset("indian_roles")
    models = {"entities": preset, "charges": charge_preset, "roles": roles}
    with running(lambda task: models[task.name]) as client:
        yield client
