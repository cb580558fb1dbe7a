"""The errors whose message is all that a user needs to see."""

from compilers.errors import ToolchainError
from corpus.errors import ProgramError
from warehouse.files import WarehouseError

USER_ERRORS = (ProgramError, ToolchainError, WarehouseError, OSError)
