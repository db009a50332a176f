import io
import json
import shutil
import subprocess
import sys

import pytest

from migrate import compat
from migrate.codemod import migrate_copy
from tests.codemod.project import BLOCKED, COMMAND, NEW, OLD, WITH_KERAS, WITH_SUPPORT, variables
from tests.source.samples import notebook, sources_of


def test_summary_says_what_changed_what_is_left_and_what_to_install(project):
    project.write({"a.py": WITH_KERAS, "b.py": BLOCKED, "plain.py": "x = 1\n"})
    result = project.run(".")
    assert result.code == 1
    assert "changed a.py\nchanged b.py\n" in result.text
    assert "Changed 2 of 3 files" in result.text
    assert "Forms: 0 native, 2 compat." in result.text
    assert ": blocker: tensorflow.data.experimental" in result.text
    assert "pip install tensorflow==2.22.0 'tf-keras==2.22.*'" in result.text


def test_second_run_changes_nothing(project):
    project.write({"a.py": WITH_SUPPORT, "b.ipynb": notebook(WITH_KERAS), "requirements.txt": "tensorflow<2\n"})
    assert project.run(".").code == 0
    migrated = project.snapshot()
    assert project.run(".", "--check").code == 0
    assert project.run(".", "--format", "json").json["changed"] == []
    assert project.snapshot() == migrated


def test_check_writes_nothing_and_exits_with_1(project):
    before = project.write({"a.py": WITH_SUPPORT})
    result = project.run(".", "--check")
    assert (result.code, project.snapshot()) == (1, before)
    assert "would change a.py" in result.text


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_diff_is_a_patch_that_gives_what_a_run_gives(project):
    latin = b"# coding: latin-1\r\n# \xe9\r\n" + OLD.replace("\n", "\r\n").encode()
    before = project.write({"a b.py": WITH_SUPPORT.rstrip(), "latin.py": latin})
    result = project.run(".", "--diff")
    assert (result.code, project.snapshot()) == (0, before)
    project.run(".")
    migrated = project.snapshot()
    project.run("undo", ".")
    subprocess.run(["git", "apply"], input=result.data, check=True)
    assert project.snapshot() == migrated


@pytest.mark.parametrize("flags", [(), ("--check",), ("--diff",), ("--out", "../out")])
@pytest.mark.parametrize(
    ("name", "content"),
    [("a.py", BLOCKED), ("a.ipynb", notebook("x = 1", BLOCKED)), ("a.md", f"# Title\n\n```python\n{BLOCKED}```\n")],
    ids=["script", "notebook", "page"],
)
def test_finding_has_the_line_of_the_file_on_disk(project, name, content, flags):
    project.write({name: content})
    [finding] = project.findings(".", *flags)
    assert set(finding) == {"rule", "path", "line", "severity", "message"}
    assert "Hook(f)" in project.line_of(finding)


def test_target_decides_what_is_a_blocker(project):
    project.write({"a.py": BLOCKED})
    result = project.run(".", "--target", "2.15", "--format", "json")
    assert (result.code, result.json["requirements"][0]) == (0, "tensorflow==2.15.*")


def test_file_that_cannot_be_read_is_named_and_the_rest_is_done(project):
    bad = {"syntax.py": OLD + "def (\n", "bytes.py": OLD.encode() + b"# \xff\n", "broken.ipynb": "{"}
    before = project.write({"good.py": OLD, **bad})
    result = project.run(".", "--format", "json")
    assert result.code == 2
    places = [(finding["path"], finding["line"]) for finding in result.json["findings"]]
    assert places == [("broken.ipynb", 1), ("bytes.py", 3), ("syntax.py", 3)]
    assert project.snapshot() == before | {"good.py": NEW.encode()}


@pytest.mark.parametrize("fault", [lambda result: result._replace(code="def ("), lambda result: 1 / 0])
@pytest.mark.parametrize("files", [{"a.py": WITH_SUPPORT}, {"a.ipynb": notebook(OLD)}], ids=["script", "notebook"])
def test_fault_in_a_rule_damages_nothing(project, monkeypatch, files, fault):
    rewrite = compat.rewrite
    monkeypatch.setattr(compat, "rewrite", lambda code, context: fault(rewrite(code, context)))
    before = project.write(files)
    result = project.run(".")
    assert (result.code, project.snapshot()) == (2, before)
    assert "a fault in tf-migrate" in result.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a file or folder"),
        (["absent"], "absent: no such file"),
        ([".", "--target", "two"], "the target must be"),
        ([".", "--skip", "pinz"], "did you mean `pins`"),
        (["-", "."], "standard input"),
        ([".", "--out", "."], "holds the input"),
    ],
)
def test_bad_usage_names_the_cause(project, arguments, cause):
    before = project.write({"a.py": OLD})
    result = project.run(*arguments)
    assert (result.code, project.snapshot()) == (2, before)
    assert cause in result.errors


def test_only_and_skip_choose_among_all_rules(project):
    project.write({"a.py": OLD, "requirements.txt": "tensorflow==1.15\n"})
    assert project.run(".", "--check", "--only", "pins", "--format", "json").json["changed"] == ["requirements.txt"]
    assert project.run(".", "--skip", "pins,v1-behavior", "--format", "json").json["changed"] == ["a.py"]
    assert project.read("a.py") == NEW.replace("tf.disable_v2_behavior()\n", "")


def test_library_gets_no_switches(project):
    project.write({"a.py": WITH_KERAS})
    project.run(".", "--library")
    assert project.read("a.py") == WITH_KERAS.replace("tensorflow", "tensorflow.compat.v1")


def test_pyproject_sets_options_and_flags_override_them(project):
    table = '[tool.tf-migrate]\ntarget = "2.15"\nexclude = ["src/old"]\n'
    project.write({"pyproject.toml": table, "src/a.py": BLOCKED, "src/old/b.py": OLD})
    assert project.run("src", "--diff", "--target", "2.22").code == 1
    result = project.run("src", "src/old/b.py", "--format", "json")
    assert (result.code, result.json["changed"]) == (0, ["src/a.py"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('exlude = ["a"]', "did you mean `exclude`"),
        ("target = 2.10", "`target` must be a string in quotes"),
        ('to = "nativ"', "did you mean `native`"),
        ("to =", "cannot read"),
    ],
)
def test_mistake_in_pyproject_is_named(project, line, cause):
    project.write({"pyproject.toml": f"[tool.tf-migrate]\n{line}\n"})
    result = project.run(".")
    assert result.code == 2
    assert "pyproject.toml" in result.errors
    assert cause in result.errors


def piped(project, monkeypatch, data, *flags):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    return project.run("-", *flags)


def test_standard_input_goes_to_standard_output(project, monkeypatch):
    assert piped(project, monkeypatch, OLD.encode())[:2] == (0, NEW.encode())
    assert piped(project, monkeypatch, b"x = 1\r\n").data == b"x = 1\r\n"
    assert piped(project, monkeypatch, b"def (")[:2] == (2, b"def (")
    assert piped(project, monkeypatch, OLD.encode(), "--check").code == 1
    assert piped(project, monkeypatch, OLD.encode(), "--format", "json").json["code"] == NEW
    assert sources_of(piped(project, monkeypatch, notebook(OLD)).data) == [NEW]
    assert "tf1_hparams.py" in piped(project, monkeypatch, WITH_SUPPORT.encode()).errors
    assert project.snapshot() == {}


def test_lone_file_is_set_up_for_what_it_imports_and_that_is_named(project):
    project.write({"main.py": "import model\n" + OLD, "model.py": WITH_KERAS})
    [finding] = project.findings("main.py")
    assert (finding["rule"], finding["path"]) == ("not-given", "model.py")
    assert "TF_USE_LEGACY_KERAS" in project.read("main.py")
    assert project.read("model.py") == WITH_KERAS


def test_lone_module_of_a_tf2_program_gets_no_switch(project):
    modern = "import tensorflow as tf\nimport shared\nprint(tf.GradientTape(), tf.ones(1).numpy())\n"
    project.write({"modern.py": modern, "shared.py": "import tensorflow as tf\nlog = tf.log\n"})
    project.run("shared.py")
    assert project.read("shared.py") == "import tensorflow.compat.v1 as tf\nlog = tf.log\n"


def test_file_with_the_name_of_a_support_module_is_kept(project):
    project.write({"a.py": WITH_SUPPORT, "tf1_hparams.py": "mine = 1\n"})
    assert [(finding["rule"], finding["path"]) for finding in project.findings(".", "--support", "beside")] == [
        ("support", "tf1_hparams.py")
    ]
    assert project.read("tf1_hparams.py") == "mine = 1\n"


def test_large_tree_gives_the_same_result_in_worker_processes(project, monkeypatch):
    project.write({f"{index}.py": BLOCKED + "# padding\n" * 3000 for index in range(8)})
    results = []
    for cores in ([0], [0, 1]):
        monkeypatch.setattr("migrate.cli.rewrite.available_cores", cores.copy)
        results.append(project.run(".", "--diff", "--format", "json").json)
    assert results[0] == results[1]
    assert len(results[1]["findings"]) == 8


def test_migrating_imports_no_heavy_package(project):
    project.write({"a.py": WITH_KERAS})
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "."]
    done = subprocess.run(command, env=variables(), capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "migrate.codemod" in imported
    assert not imported & {"tensorflow", "numpy", "rich", "yaml", "jsonschema", "jinja2", "rattler", "psutil"}


def test_codemod_works_without_the_calls_that_only_unix_has(project):
    project.write({"a.py": OLD})
    script = (
        "import os, sys\n"
        "import platformdirs  # It picks its calls by the platform's name.\n"
        "for name in 'chown fchmod fchown fork getuid killpg setsid wait4'.split():\n"
        "    vars(os).pop(name, None)\n"
        "sys.modules.update(dict.fromkeys(['grp', 'pwd', 'resource', 'termios']))\n"
        "from migrate.cli import main\n"
        "sys.exit(main(['.']) or print(open('a.py').read(), file=sys.stderr, end='') or main(['undo', '.']))\n"
    )
    done = subprocess.run([sys.executable, "-c", script], env=variables(), capture_output=True, text=True)
    assert (done.returncode, done.stderr, project.read("a.py")) == (0, NEW, OLD)


def test_copy_is_migrated_for_one_program_and_never_through_a_link(project):
    project.write({"large.ipynb": notebook("import model\n" + OLD), "copy/model.py": OLD, "copy/other.py": OLD})
    (project.root / "copy/main.ipynb").symlink_to(project.root / "large.ipynb")
    plan = migrate_copy(project.root / "copy", programs=[project.root / "copy/main.ipynb"])
    assert [str(change.path) for change in plan.changes] == ["main.ipynb", "model.py"]
    assert {str(path): form for path, form in plan.programs.items()} == {"main.ipynb": "compat"}
    assert "compat.v1" in json.loads(project.read("copy/main.ipynb"))["cells"][0]["source"][1]
    assert "compat.v1" not in project.read("large.ipynb") + project.read("copy/other.py")


def test_a_migration_does_not_load_what_builds_environments(project):
    project.write({"model.py": OLD})
    command = [sys.executable, "-X", "importtime", "-m", "migrate", "."]
    loaded = subprocess.run(command, env=variables(), capture_output=True, text=True, check=True).stderr
    assert ("migrate.codemod.planning" in loaded, "migrate.execution.environments" in loaded) == (True, False)
