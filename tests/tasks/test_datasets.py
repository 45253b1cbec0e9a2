import legal_keras as lk


def test_no_dataset_starts_the_tuner_that_an_epoch_would_wait_for(preset, charge_preset):
    document = lk.Document("Held in Delhi.", [lk.Entity(8, 13, "GPE")])
    case = lk.Case("窃取手机一部。", ["盗窃"])
    for dataset in (preset.dataset([document]), charge_preset.dataset([case])):
        assert dataset.options().autotune.enabled is False
