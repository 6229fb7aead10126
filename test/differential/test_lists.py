"""Random programs over sequences, lowered, in a Session beside their originals."""

import pytest

from support.list_programs import check_list_program


# In 53, gradient arrays are found again through a stack of handles, and the trips of a loop on another.
@pytest.mark.parametrize("seed", [*range(12), 53])
def test_random_program(seed, tmp_path):
    assert not check_list_program(seed, tmp_path)
