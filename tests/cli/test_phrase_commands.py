from pathlib import Path

TRAIN = (
    "train phrases towns.txt --min-count 1 --threshold 1 --lowercase --connectors on,upon -o p.nw"
)


def test_trains_lists_and_rewrites(run, start):
    Path("towns.txt").write_text("Stoke on Trent\n\nin stoke on trent\r\ncaf\xe9", "utf-8")
    run(TRAIN)
    assert run("phrases p.nw --list").out == "stoke_on_trent\t1.5\n"
    assert run("phrases p.nw towns.txt").out == "stoke_on_trent\n\nin stoke_on_trent\ncaf\xe9\n"
    piped = start("phrases p.nw")
    piped.stdin.write(b"to Stoke on Trent\n")
    assert piped.stdout.readline() == b"to stoke_on_trent\n"


def test_another_kind_of_model_is_refused(run):
    assert "holds no phrases; its kind is vectors" in run("phrases v.nw test.txt", check=False).err
