"""Everything but the training of weights works where PyTorch cannot be found."""

import json
import subprocess
import sys

from players import song

import ritornello as rt
from ritornello.models.storage import Card, write_model

WITHOUT_PYTORCH = """
import contextlib, importlib.machinery, io, json, sys

class Finder(importlib.machinery.PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name == "torch" else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(importlib.machinery.PathFinder)] = Finder
import ritornello.jam, ritornello.studio.server
from ritornello.cli import main

endings = {}
for command in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        try:
            main(command.split())
        except SystemExit as ending:
            endings[command] = ending.code, out.getvalue()
print(json.dumps(endings))
"""
WORKS = (
    "compose music --bars 8 --best-of 2 --seed 0 --parts flute -o best.mid",
    "train music --steps 0 -o theme.safetensors",
    "inspect theme.safetensors",
    "inspect biaxial.safetensors",
    "inspect music",
    "extend short.mid --bars 2 --seed 0 -o longer.mid",
    "infill short.mid --from-bar 1 --to-bar 1 --seed 0 -o other.mid",
    "harmonize short.mid --top-line --seed 0 -o harmonized.mid",
    "add short.mid --parts bass --seed 0 -o band.mid",
    "vary short.mid --variations 1 --seed 0 -o varied.mid",
    "convert short.mid -o short.musicxml",
    "judge music",
    "evaluate short.mid --samples 1 --bars 2",
)
REFUSED = {  # before the folder is read and found to be empty
    "train empty -o x.safetensors": "Training a theme model's weights",
    "train empty --steps 0 --rounds 1 -o x.safetensors": "Training in rounds",
    "train empty --family biaxial -o x.safetensors": "The biaxial family",
    "compose -m biaxial.safetensors -o x.mid": "The biaxial family",
}


def test_only_training_and_the_biaxial_family_need_pytorch(tmp_path):
    rt.write(song(0, bars=8), tmp_path / "music" / "song.mid")
    rt.write(song(1, bars=2), tmp_path / "short.mid")
    (tmp_path / "empty").mkdir()
    write_model(tmp_path / "biaxial.safetensors", Card("biaxial", {}, {"pieces": 3}), {})
    script = [sys.executable, "-c", WITHOUT_PYTORCH, *WORKS, *REFUSED]
    result = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    endings = json.loads(result.stdout)
    assert {command: endings[command][1] for command in WORKS if endings[command][0]} == {}
    assert "It learned from 3 pieces." in endings["inspect biaxial.safetensors"][1]
    for command, job in REFUSED.items():
        code, words = endings[command]
        assert (code, words.partition(" needs PyTorch")[0]) == (1, f"Error: {job}")
        assert 'pip install ".[train]"' in words
        assert ("whl/cpu" in words) == (sys.platform == "linux")
