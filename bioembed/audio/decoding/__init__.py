"""From the bytes of an audio file to its samples. `data.audio` is the way in."""
