"""What lies inside a song: its notes, their pitch and their rhythm."""
