"""Composing speed beside a 128M-weight transformer, and the whole command beside `import torch`.

python -m benchmarks.theme_speed
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

import ritornello as rt
from benchmarks.common import best_seconds

# The shape of the smallest Anticipatory Music Transformer. Speed does not depend on the values.
LAYERS, WIDTH, HEADS, VOCABULARY, CONTEXT, TOKENS_PER_NOTE = 12, 768, 12, 55_028, 1024, 3


@torch.inference_mode()
def transformer_notes_a_second(tokens: int = 45) -> float:
    """Sampling with a half-full cache of keys and values, on all cores."""
    shapes = ((WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH))
    blocks = [[nn.Linear(*shape) for shape in shapes] for _ in range(LAYERS)]
    embedding = torch.randn(VOCABULARY, WIDTH) / 30
    cache = torch.randn(LAYERS, 2, 1, HEADS, CONTEXT, WIDTH // HEADS)

    def write() -> None:
        token = torch.zeros(1, dtype=torch.long)
        for place in range(CONTEXT // 2, CONTEXT // 2 + tokens):
            x = embedding[token]
            for (attend, project, up, down), kept in zip(blocks, cache, strict=True):
                parts = attend(functional.layer_norm(x, (WIDTH,))).view(3, 1, HEADS, 1, -1)
                kept[:, :, :, place : place + 1] = parts[1:]
                seen = functional.scaled_dot_product_attention(
                    parts[0], *kept[:, :, :, : place + 1]
                )
                x = x + project(seen.view(1, WIDTH))
                x = x + down(functional.gelu(up(functional.layer_norm(x, (WIDTH,)))))
            token = torch.multinomial((x @ embedding.T).softmax(-1)[0], 1)

    return tokens / TOKENS_PER_NOTE / best_seconds(write, 2)


def main() -> None:
    peer = transformer_notes_a_second()
    print(f"transformer: {peer:.1f} notes a second")
    model = rt.load()
    model.compose(bars=8, seed=0)
    for label, calls, count in (("one at a time", 5, 1), ("--count 16", 1, 16)):
        began = time.perf_counter()
        takes = [p for seed in range(calls) for p in model.compose_many(count, bars=64, seed=seed)]
        rate = sum(len(piece.notes) for piece in takes) / (time.perf_counter() - began)
        print(f"theme, {label}: {rate:.0f} notes a second, {rate / peer:.0f}x")

    def seconds(*arguments: str) -> float:
        return best_seconds(
            lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 1
        )

    bare = min(seconds("-c", "import torch") for _ in range(3))
    with tempfile.TemporaryDirectory() as folder:
        command = ("-m", "ritornello", "compose", "--bars", "64", "-o")
        whole = sorted(
            seconds(*command, str(Path(folder, f"{n}.mid")), "--seed", str(n)) for n in range(5)
        )
    print(
        f"import torch {bare:.2f} s; 64 bars to MIDI, "
        f"median {whole[2]:.2f} s ({whole[2] / bare:.1f}x), slowest {whole[-1]:.2f} s"
    )


if __name__ == "__main__":
    main()
