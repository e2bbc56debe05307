"""Pictures of what was learned.

They are drawn with Pillow, since every run draws them and Matplotlib's import alone would cost
more than all the rest of a job's overhead.
"""

PICTURES_FOLDER, VIDEOS_FOLDER = "pictures", "videos"
