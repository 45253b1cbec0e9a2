"""`legal-keras brief`."""

from legal_keras.catalog import Option
from legal_keras.cli.predict import predict_command
from legal_keras.tasks.entities.spec import ENTITIES

HELP = "Give a judgment's outcome, issues, holding, summary, parties and authorities."

command = predict_command(
    ENTITIES,
    answer="legal_keras.briefs:make_briefs",
    options=[Option("summary_words", int, "The most words in a summary. [default: 300]")],
    formats={
        "text": "legal_keras.views.writers:write_briefs_text",
        "html": "legal_keras.views.writers:write_briefs_html",
        "csv": "legal_keras.views.writers:write_briefs_csv",
        "xlsx": "legal_keras.views.writers:write_briefs_xlsx",
    },
)
