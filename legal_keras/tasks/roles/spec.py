"""The role task and its architectures, as the catalog knows them."""

from legal_keras.catalog import Architecture, TaskSpec
from legal_keras.data.records import Document
from legal_keras.data.sentences import RoleDocument, as_role_document, role_labels
from legal_keras.saved_model.signature import Outputs
from legal_keras.tasks.entities.spec import ENTITIES
from legal_keras.tasks.options import AUGMENT, UNITS, VECTORS


def read_answer(document: Document, outputs: Outputs, row: int) -> RoleDocument:
    """Returns the document with the sentences in one row of the graph's outputs."""
    return as_role_document(ENTITIES.read_answer(document, outputs, row))


ROLES = TaskSpec(
    name="roles",
    task_class="legal_keras.tasks.roles.tagger:RoleTagger",
    builder="legal_keras.tasks.roles.builders:build_on_words",
    command="roles",
    help="Label each sentence of a judgment with its rhetorical role.",
    default_model="indian_roles",
    example_noun="documents",
    read_labelled="legal_keras.data:read_roles",
    labels_of=role_labels,
    outputs=ENTITIES.outputs,
    read_answer=read_answer,
    formats={
        "text": "legal_keras.views.writers:write_roles_text",
        "html": "legal_keras.views.writers:write_roles_html",
        "csv": "legal_keras.views.writers:write_roles_csv",
        "xlsx": "legal_keras.views.writers:write_roles_xlsx",
    },
    spark_columns={"sentences": "array<struct<start:int, end:int, label:string, score:double>>"},
    metric="dev_f1",
    epochs=20,
    create_options=(VECTORS,),
    fit_options=(AUGMENT,),
    describe_agreement="legal_keras.evaluation.agreement:role_agreement",
)


def _hierarchical(encoder: str, summary: str) -> Architecture:
    return Architecture(
        f"hierarchical-{encoder}",
        ROLES.name,
        f"a convolution over each sentence, {summary} over the sentences, and a CRF",
        model="legal_keras.models:hierarchical",
        options=(UNITS,),
        defaults={"encoder": encoder},
    )


SPECS = (ROLES, _hierarchical("bilstm", "a BiLSTM"), _hierarchical("idcnn", "an IDCNN"))
