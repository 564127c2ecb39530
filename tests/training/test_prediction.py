import subprocess
import sys


def test_prediction_module_does_not_import_torch():
    script = "import sys, yibi_training.prediction; print(sorted(sys.modules.keys() & {'torch', 'onnx'}))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
