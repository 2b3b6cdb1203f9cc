from datetime import timedelta

from gateway.upkeep.pruning import prune


async def test_old_undo_records_go_even_if_memory_never_changes_again(world):
    await world.start_inside()
    await world.ask("/remember 喜欢喝茶")
    assert list(world.data.glob("memory/.changes/*.json"))
    world.now += timedelta(days=31)
    await prune(world.gateway.home)
    assert not list(world.data.glob("memory/.changes/*.json"))
