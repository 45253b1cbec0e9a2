from . import addons as addons
from . import callbacks as callbacks
from . import catalog as catalog
from . import data as data
from . import errors as errors
from . import evaluation as evaluation
from . import layers as layers
from . import linking as linking
from . import losses as losses
from . import metrics as metrics
from . import models as models
from . import serving as serving
from . import spark as spark
from . import views as views
from .briefs import brief as brief
from .data import Case as Case
from .data import Charge as Charge
from .data import Document as Document
from .data import Entity as Entity
from .data import Prediction as Prediction
from .presets import load as load
from .saved_model.keras_models import export as export
from .tasks.base import Task as Task
from .tasks.charges.predictor import ChargePredictor as ChargePredictor
from .tasks.entities.ensemble import EntityEnsemble as EntityEnsemble
from .tasks.entities.tagger import EntityTagger as EntityTagger

__version__: str
