"""`legal-keras brief`."""

from legal_keras.cli.predict import predict_command
from legal_keras.tasks.entities.spec import ENTITIES

HELP = "List a judgment's court, bench, parties, statutes, provisions and precedents."

command = predict_command(
    ENTITIES,
    answer="legal_keras.briefs:make_briefs",
    formats={
        "text": "legal_keras.views.writers:write_briefs_text",
        "html": "legal_keras.views.writers:write_briefs_html",
        "csv": "legal_keras.views.writers:write_briefs_csv",
        "xlsx": "legal_keras.views.writers:write_briefs_xlsx",
    },
)
