from tests.batch.fixtures import photofix

__all__ = ["photofix"]
