import itertools
import json
import re
from contextlib import contextmanager

import onnx
import pytest
import transformers
from safetensors.torch import load_file
from tests.support.cli import run_yibi_in_process
from torch import cosine_similarity, manual_seed

from yibi.core.errors import YibiError
from yibi.extraction.entities.tagger import Tagger
from yibi.extraction.pipeline import Extractor
from yibi.extraction.relations.classifier import RelationClassifier
from yibi.extraction.relations.schema import FIRST_CHARACTER_ID
from yibi_training.data.documents import Document, Mention
from yibi_training.entities import masked_lm, task, train
from yibi_training.entities.config import TaggerConfig
from yibi_training.prediction import pseudo_label_texts

SYMPTOMS = ["发热", "咳嗽", "头痛", "上肢水肿"]
DRUGS = ["布洛芬", "呋塞米", "氨溴索"]
HELD_OUT_TEXT = "因头痛服布洛芬。"


def run_entity_training(notes_path, output_directory, *options):
    return run_yibi_in_process("train", "entities", notes_path, "--out", output_directory, *options)


def run_relation_training(notes_path, output_directory, *options):
    return run_yibi_in_process("train", "relations", notes_path, "--out", output_directory, *options)


@contextmanager
def interrupt_training(monkeypatch, module, batch_count):
    """Make `module.encode_batch` raise after `batch_count` calls, and assert that the block fails with that error."""
    call_counter, original_encode_batch = itertools.count(), module.encode_batch

    def encode_batch(*args):
        if next(call_counter) >= batch_count:
            raise RuntimeError("simulated interruption")
        return original_encode_batch(*args)

    with monkeypatch.context() as patch:
        patch.setattr(module, "encode_batch", encode_batch)
        with pytest.raises(RuntimeError, match="simulated interruption"):
            yield


def write_labeled_notes(path, drug_label="药物"):
    """Write a note for each symptom and drug except `HELD_OUT_TEXT` to the JSON Lines file `path`, and return it."""
    with path.open("w", encoding="utf-8") as file:
        for symptom, drug in itertools.product(SYMPTOMS, DRUGS):
            if (text := f"因{symptom}服{drug}。") != HELD_OUT_TEXT:
                mentions = [
                    {"mention": term, "label": label, "offset": text.index(term)}
                    for term, label in ((symptom, "症状"), (drug, drug_label))
                ]
                print(json.dumps({"text": text, "mention_data": mentions}), file=file)
    return path


@pytest.fixture
def notes_path(tmp_path):
    return write_labeled_notes(tmp_path / "notes.jsonl")


@pytest.fixture
def relation_notes_path(tmp_path):
    notes = [
        f"# 内科 | 病程 | 全文\n因{{{symptom}|s1}}服{{{drug}|m2}}。 @TrAS 2>1\n"
        for symptom, drug in itertools.product(SYMPTOMS, DRUGS)
    ]
    (tmp_path / "notes.txt").write_text("".join(notes), encoding="utf-8")
    return tmp_path / "notes.txt"


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("model")
    notes_path = write_labeled_notes(output_directory / "notes.jsonl", drug_label="西药")
    run_entity_training(notes_path, output_directory, "--epochs", 5, "--label", "西药=medication")
    return output_directory


@pytest.fixture
def encoder_directory(tmp_path):
    """Return the directory of a tiny BERT that, like many checkpoints, has no language-model head."""
    directory = tmp_path / "bert"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys("".join([*SYMPTOMS, *DRUGS, "因服。"]))]
    transformers.BertTokenizer({token: token_id for token_id, token in enumerate(tokens)}).save_pretrained(directory)
    config = transformers.BertConfig(
        vocab_size=len(tokens), hidden_size=16, intermediate_size=16, num_attention_heads=2, num_hidden_layers=2
    )
    manual_seed(0)
    transformers.BertModel(config).save_pretrained(directory)
    return directory


def test_trained_tagger_maps_custom_labels_to_entity_types(model_directory, data_directory):
    run_yibi_in_process("model", "use", model_directory)
    extractor = Extractor.load_active(data_directory)
    entities = extractor.extract_entities(HELD_OUT_TEXT)
    spans = [(entity.start, entity.end, entity.label, entity.type) for entity in entities]
    assert spans == [(1, 3, "症状", "symptom"), (4, 7, "西药", "medication")]
    assert extractor.summary["entities"]["sources"] == ["notes.jsonl"]
    assert extractor.summary["entities"]["scores"]["dev"]["f1"] == 100


def test_trained_tagger_stores_hyperparameters_under_stable_keys(model_directory):
    hyperparameters = Tagger(model_directory / "entities").metadata.training
    assert [hyperparameters[key] for key in ("window", "members", "layers", "width")] == [31, 4, 4, 192]
    assert {"encoder_rate", "adapting", "hidden", "adversary", "swaps", "rate"} <= hyperparameters.keys()


def test_augmentation_generalizes_from_upper_to_lower_limb(model_directory):
    assert Tagger(model_directory / "entities").predict_mentions("因下肢水肿服呋塞米。")[0] == (1, 5, "症状")


def test_train_entities_resumes_to_identical_weights(notes_path, tmp_path, monkeypatch):
    options = "--epochs", 2, "--window", 3, "--features", "pairs,triples"
    reference_directory, resumed_directory = tmp_path / "reference", tmp_path / "resumed"
    run_entity_training(notes_path, reference_directory, *options)
    with interrupt_training(monkeypatch, task, batch_count=15):
        run_entity_training(notes_path, resumed_directory, *options)
    assert "Resuming after 1 of 2 epochs" in run_entity_training(notes_path, resumed_directory, *options).stderr
    assert [path.name for path in resumed_directory.iterdir()] == ["entities"]
    weights_path = "entities/weights.safetensors"
    assert (resumed_directory / weights_path).read_bytes() == (reference_directory / weights_path).read_bytes()


def test_warm_start_from_default_model_retains_its_predictions(notes_path, tmp_path):
    run_entity_training(notes_path, tmp_path, "--epochs", 1, "--start", "starter")
    tagger = Tagger(tmp_path / "entities")
    assert tagger.predict_mentions("近日感胸闷，予硝酸甘油含服。") == [(3, 5, "症状"), (7, 11, "药物")]
    assert any("Model-written" in source for source in tagger.metadata.sources)


def test_warm_start_copies_every_ensemble_member(model_directory, notes_path, tmp_path):
    run_entity_training(notes_path, tmp_path, "--epochs", 1, "--start", model_directory)
    pretrained_weights = load_file(model_directory / "entities/weights.safetensors")
    fine_tuned_weights = load_file(tmp_path / "entities/weights.safetensors")
    assert pretrained_weights.keys() == fine_tuned_weights.keys()
    projection_keys = [key for key in pretrained_weights if key.endswith("mix.weight")]
    assert len(projection_keys) == TaggerConfig().ensemble_size
    for key in projection_keys:
        assert cosine_similarity(pretrained_weights[key].float(), fine_tuned_weights[key].float()).mean() > 0.9


def test_quantization_is_reverted_when_it_exceeds_accuracy_limits(model_directory, notes_path, tmp_path, monkeypatch):
    assert Tagger(model_directory / "entities").metadata.training["int8"]
    monkeypatch.setattr(train, "MAX_INT8_F1_DROP", -101)
    monkeypatch.setattr(train, "MIN_INT8_AGREEMENT", 101)
    run_entity_training(notes_path, tmp_path, "--epochs", 1)
    assert not Tagger(tmp_path / "entities").metadata.training["int8"]
    assert b"MatMulInteger" not in (tmp_path / "entities/model.onnx").read_bytes()


def test_masked_lm_pretraining_improves_accuracy_and_is_opt_in(notes_path, encoder_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(masked_lm, "LEARNING_RATE", 0.02)
    options = "--dev", notes_path, "--encoder", encoder_directory, "--epochs", 1
    stderr = run_entity_training(notes_path, tmp_path, *options, "--adapting", 60).stderr
    accuracies = re.findall(r"masked-LM accuracy ([\d.]+)%", stderr)
    assert len(accuracies) == 60
    assert float(accuracies[-1]) > float(accuracies[0]) + 20
    assert "masked" not in run_entity_training(notes_path, tmp_path, *options).stderr


@pytest.mark.parametrize(("module", "batch_count"), [(masked_lm, 3), (task, 15)], ids=["masked LM", "tagging"])
def test_transformer_training_resumes_in_either_stage(
    notes_path, encoder_directory, tmp_path, monkeypatch, module, batch_count
):
    options = "--encoder", encoder_directory, "--adapting", 3, "--epochs", 2
    reference_directory, resumed_directory = tmp_path / "reference", tmp_path / "resumed"
    run_entity_training(notes_path, reference_directory, *options)
    with interrupt_training(monkeypatch, module, batch_count):
        run_entity_training(notes_path, resumed_directory, *options)
    assert "Resuming after 1 of" in run_entity_training(notes_path, resumed_directory, *options).stderr
    onnx_path = "entities/model.onnx"
    assert (resumed_directory / onnx_path).read_bytes() == (reference_directory / onnx_path).read_bytes()


def test_transformer_tagger_trains_and_serves_as_teacher(notes_path, encoder_directory, tmp_path):
    run_entity_training(notes_path, tmp_path / "teacher", "--encoder", encoder_directory, "--epochs", 10)
    teacher = Tagger(tmp_path / "teacher/entities")
    assert teacher.predict_mentions(f"{'😷' * 450}。{HELD_OUT_TEXT}")[-2:] == [(452, 454, "症状"), (455, 458, "药物")]

    (tmp_path / "raw.jsonl").write_text(json.dumps({"patient_id": "1", "text": HELD_OUT_TEXT}))
    teacher_options = "--teacher", tmp_path / "teacher", "--unlabelled", tmp_path / "raw.jsonl"
    run_entity_training(notes_path, tmp_path / "student", "--epochs", 1, *teacher_options)
    assert Tagger(tmp_path / "student/entities").metadata.sources == ["notes.jsonl", "raw.jsonl, labelled by teacher"]


def test_pseudo_label_texts_skips_dev_texts_and_duplicates(model_directory):
    dev_document = Document("", "因发热服布洛芬。")
    texts = [dev_document.text, HELD_OUT_TEXT, HELD_OUT_TEXT]
    [document] = pseudo_label_texts(model_directory, texts, [], [dev_document])
    assert (document.text, document.mentions) == (HELD_OUT_TEXT, [Mention(1, 3, "症状"), Mention(4, 7, "西药")])


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ([], "--label 西药=TYPE"),
        (["--label", "西药=drug"], "LABEL=TYPE"),
        (["--features", "pears"], "'pairs'"),
        (["--window", "4"], "odd number from 1 to 31, got 4"),
        (["--teacher", "."], "must be passed together"),
        (["--preset", "fast", "--encoder", "."], "require --preset accurate"),
        (["--adapting", "2"], "require --preset accurate"),
        (["--preset", "accurate", "--window", "3"], "requires --preset fast"),
        (["--label", "西药=none", "--start", "nowhere"], "is missing"),
    ],
)
def test_train_entities_rejects_invalid_options_before_training(tmp_path, options, expected_message):
    notes_path = write_labeled_notes(tmp_path / "notes.jsonl", drug_label="西药")
    with pytest.raises(YibiError, match=expected_message):
        run_entity_training(notes_path, tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()


def test_train_relations_writes_loadable_model_directory(relation_notes_path, tmp_path, data_directory):
    run_relation_training(relation_notes_path, tmp_path / "out", "--epochs", 2)
    assert Extractor.load(tmp_path / "out", data_directory).summary["relations"]["sources"] == ["notes.txt"]


def test_train_relations_decodes_all_inputs_with_encoding_option(relation_notes_path, tmp_path):
    relation_notes_path.write_text("# a | b | c\n因{發熱|s1}服{藥物|m2}。 @TrAS 2>1\n", encoding="big5")
    unlabeled_path = tmp_path / "raw.jsonl"
    unlabeled_path.write_text('{"patient_id": "1", "text": "患者頭暈三天。"}', encoding="big5")
    options = "--dev", relation_notes_path, "--unlabelled", unlabeled_path, "--epochs", 1, "--encoding", "big5"
    run_relation_training(relation_notes_path, tmp_path, *options)
    assert set("發熱頭暈") <= set(RelationClassifier(tmp_path / "relations").metadata.characters)


def test_train_relations_initializes_embeddings_from_vectors_file(relation_notes_path, tmp_path):
    vectors_path = tmp_path / "vectors.txt"
    vectors_path.write_text(f"2 50\n甲{' 3 -3' * 25}\n因{' -3 3' * 25}\n", encoding="utf-8")
    run_relation_training(relation_notes_path, tmp_path, "--epochs", 1, "--vectors", vectors_path)
    characters = RelationClassifier(tmp_path / "relations").metadata.characters
    assert characters.startswith("甲因")
    assert "服" in characters
    initializers = {tensor.name: tensor for tensor in onnx.load(tmp_path / "relations/model.onnx").graph.initializer}
    embeddings = onnx.numpy_helper.to_array(initializers["characters.weight"])[FIRST_CHARACTER_ID:]
    assert embeddings[:2].flatten().tolist() == pytest.approx([1, -1] * 25 + [-1, 1] * 25, abs=0.05)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [([], "dimension 3; the model requires 50"), (["--start", "starter"], "cannot be combined")],
)
def test_train_relations_rejects_unusable_vectors(relation_notes_path, tmp_path, options, expected_message):
    vectors_path = tmp_path / "vectors.txt"
    vectors_path.write_text("1 3\n因 1 2 3\n", encoding="utf-8")
    with pytest.raises(YibiError, match=expected_message):
        run_relation_training(relation_notes_path, tmp_path / "out", "--vectors", vectors_path, *options)
    assert not (tmp_path / "out").exists()
