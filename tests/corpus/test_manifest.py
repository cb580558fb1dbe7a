import pytest

from corpus.errors import ProgramError
from corpus.manifest import MAX_MANIFEST_BYTES, load_manifest

TEXT = """name = "stencil"
[build]
sources = ["src/*.c"]
[run]
train = ["{exe}", "200"]
validate = ["{exe}", "300"]
"""
SEVERAL = TEXT.replace("[run]", '[[run]]\nname = "a"') + '[[run]]\nname = "b"\ntrain = "{exe}"\nvalidate = "{exe} 1"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "my stëncil.toml"
        path.write_bytes(text.encode(encoding))
        return load_manifest(path)

    return load


def test_a_minimal_manifest_gets_the_defaults(load):
    manifest = load(TEXT)
    assert manifest.path.is_absolute()
    assert manifest.build.flags == ("-O3",)
    assert manifest.run.command("train") == ("{exe}", "200")
    assert manifest.run.command("validate") == ("{exe}", "300")
    assert manifest.run.timeout == 600
    learning = {"role": "train", "group": "stencil", "quick": False, "scope": "auto", "action_share": 1}
    assert manifest.learning.model_dump() == learning


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(load, encoding):
    assert load(TEXT.replace("\n", "\r\n"), encoding) == load(TEXT)


def test_one_table_in_double_brackets_is_the_same_manifest(load):
    assert load(TEXT.replace("[run]", "[[run]]")) == load(TEXT)
    assert load(SEVERAL).run_names == ["a", "b"]


@pytest.mark.parametrize(
    ("build", "flags"),
    [
        ('command = "make"\nexe = "a"', ("-O3",)),
        ('command = "make"\nexe = "a"\nflags = []', ()),
        ('setup = "./configure"\ncommand = "make"\nexe = "a"', ()),
        ('command = "pip wheel ."\nlibrary = "*.so"', ()),
        ('command = "$CC $CFLAGS -shared a.c -o a.so"\nlibrary = "*.so"', ("-O3",)),
    ],
)
def test_a_project_that_has_its_own_flags_gets_no_cflags(load, build, flags):
    assert load(TEXT.replace('sources = ["src/*.c"]', build)).build.command_flags == flags


def test_a_string_stands_for_a_list(load):
    manifest = load(
        'name = "x"\n[build]\nsources = "my src/*.c"\nflags = "-O2 \'-DA=b c\'"\n'
        '[run]\ntrain = "{exe} \'a b\'"\nvalidate = ["{exe}", 3]\noutputs = "out file"'
    )
    assert manifest.build.sources == ("my src/*.c",)
    assert manifest.build.flags == ("-O2", "-DA=b c")
    assert manifest.run.command("train") == ("{exe}", "a b")
    assert manifest.run.command("validate") == ("{exe}", "3")
    assert manifest.run.outputs == ("out file",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace("sources", "sorces"), "Did you mean 'sources'"),
        (TEXT.replace("validate", "validation"), "Did you mean 'validate'"),
        (TEXT.replace("[run]", "[runs]"), "Did you mean 'run'"),
        (TEXT + "flags = []", "belongs under [build]"),
        ('path = "x"\n' + TEXT, "unknown key 'path'"),
        ("format = 2\nnovelty = 1\n" + TEXT, "Upgrade Forkwise"),
        (TEXT.replace('"stencil"', '"../up"'), "name must be"),
        (TEXT.replace('"stencil"', '"a...b"'), "name must be"),
        (TEXT.replace("[run]", 'command = "make"\n[run]'), "has sources and command"),
        (TEXT.replace('sources = ["src/*.c"]', 'command = "make"'), "no exe"),
        (TEXT.replace('["src/*.c"]', "[]"), "has none"),
        (TEXT.replace('["src/*.c"]', "3"), "needs a list of strings"),
        (TEXT.replace('["{exe}", "200"]', '"./app"'), "train never runs the program"),
        (TEXT.replace('["{exe}", "200"]', '"{exe} \'a"'), "No closing quotation"),
        (TEXT.replace("[run]", 'library = "a.so"\n[run]'), "no command that builds it"),
        (TEXT.replace('sources = ["src/*.c"]', 'compile_commands = "."\nsetup = "x"'), "read in place"),
        (TEXT + "ignore = '(a'", "[run] ignore is no regular expression"),
        (TEXT + 'ignore = "\\btook"', "use single quotes"),
        (TEXT + "metric = 'took \\d+'", "needs a group around the time"),
        (TEXT + "metric = '([\\d.]+) MB/s'", "takes a rate"),
        (TEXT + "metric = 'json'\nregions = 't'", "both metric and regions"),
        (TEXT + 'server = "{exe} 80"', "not told its port"),
        (SEVERAL.replace('name = "b"', 'name = "a"'), "two [[run]] tables have the name 'a'"),
        (SEVERAL + "status = -1", "[[run]] number 2 status"),
        (SEVERAL + "metrics = 1", "Did you mean 'metric'"),
        ("run = []\n" + TEXT.partition("[run]")[0], "needs a table"),
        (TEXT + "timeout = 0", "[run] timeout"),
        (TEXT + "timeout = nan", "[run] timeout"),
        (TEXT + 'outputs = "../out"', "without '..'"),
        (TEXT + 'outputs = "t"\nregions = "t"', "timings never compare equal"),
        (TEXT + '[learning]\nrole = "held out"', "'train', 'test', 'synthetic' or 'counted'"),
        (TEXT + '[source]\npypi = "lz4"', "must pin one version"),
        (TEXT + '[source]\npypi = "lz4==1"', "[source] sha256 is missing"),
        (TEXT.replace("*.c", "*.java"), "names no main class"),
        (TEXT.replace("[run]", 'main = "App"\nflags = "-O3"\n[run]'), "has flags, which Java does not use"),
        (TEXT.replace("[run]", 'main = "App.java"\n[run]'), "must name a class"),
        (TEXT.replace('sources = ["src/*.c"]', 'main = "App"'), "neither sources nor a class_path"),
        (TEXT + "calls = 10", "calls is only for Java"),
        ("learning = 3\n" + TEXT, "needs a table"),
        (TEXT + "oops", "not valid TOML"),
        (TEXT.replace(" = ", "\u00a0= "), "non-breaking spaces"),
        ("", "name is missing"),
        pytest.param("#" * (MAX_MANIFEST_BYTES + 1), "larger than the limit", id="huge"),
    ],
)
def test_an_error_names_the_file_and_the_cause(load, text, cause):
    with pytest.raises(ProgramError) as error:
        load(text)
    assert "my stëncil.toml" in str(error.value)
    assert cause in str(error.value)


def test_another_encoding_is_refused_with_its_line(load):
    with pytest.raises(ProgramError, match="line 7 is not valid UTF-8"):
        load(TEXT + "# café", "cp1252")


def test_a_missing_file_and_a_folder_are_told_apart(tmp_path):
    with pytest.raises(ProgramError, match="does not exist"):
        load_manifest(tmp_path / "absent.toml")
    with pytest.raises(ProgramError, match="not a regular file"):
        load_manifest(tmp_path)
