"""What a visitor may ask of the server."""

MAX_VARIANTS = 4
MAX_GUIDANCE = 10.0
MAX_SEED = 2**32 - 1
MAX_PROMPT_LENGTH = 500
MAX_UPLOAD_BYTES = 25 * 2**20
MAX_PHOTO_PIXELS = 64_000_000
# Completion sees only a coarse volume, so a larger part is sampled down, which bounds its time.
MAX_PART_POINTS = 50_000
MAX_WAITING = 32
MAX_SESSIONS = 1000
MAX_FILE_AGE_SECONDS = 3600
MAX_FOLDER_BYTES = 2 * 2**30
