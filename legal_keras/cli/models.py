"""`legal-keras models`."""

from legal_keras import catalog, presets
from legal_keras.saving.model_card import CARD


def models() -> None:
    """List the trained presets, and the architectures to train."""
    width = max(map(len, [*presets.PRESETS, *catalog.architectures()])) + 2
    print("Presets")
    for name, summary in presets.PRESETS.items():
        print(f"  {name:<{width}}{summary} ({presets.mebibytes(name):.1f} MiB)")
        print(f"  {'':<{width}}Model card: {presets.locate(name) / CARD}")
    print("Architectures")
    for task in catalog.tasks():
        for name, architecture in catalog.architectures(task).items():
            print(f"  {name:<{width}}{task}: {architecture.summary}")
