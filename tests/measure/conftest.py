from pipeline.conftest import puppets  # noqa: F401
