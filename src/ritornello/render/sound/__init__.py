"""A SoundFont sampler and mixer. `render.audio` is the way in.

A piece's notes become voices (`voices`), each a tone of the font (`soundfont`, `tones`) under its
channel's controllers (`channels`). They are seated (`seating`), played a few seconds at a time
(`sampler`, `room`) and gathered into a recording (`recording`). Every step is linear, so the
recordings of a piece's parts add up to that of the piece.
"""

SAMPLE_RATE = 48_000
