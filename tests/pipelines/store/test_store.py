"""One contract, on a folder and on a real S3 server."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from msgspec import structs
from support import Process, free_port, require, run_tocsin, unique_name
from support.learning import event, model_without_aid, small_model
from tocsin.models import load, save
from tocsin.models.bundle.manifest import format_manifest, parse_manifest, sealed
from tocsin.models.errors import ModelError
from tocsin.pipelines.learning.learner import Learner
from tocsin.pipelines.store import locking, retention
from tocsin.pipelines.store.following import Follower
from tocsin.pipelines.store.records import Conflict, StoreError
from tocsin.pipelines.store.store import Store


@pytest.fixture(scope="module")
def s3_settings():
    require(find_spec("moto") and find_spec("s3fs"), "moto and s3fs are not installed")
    endpoint = f"http://127.0.0.1:{(port := free_port())}"

    def answers():
        try:
            return build_opener(ProxyHandler({})).open(endpoint, timeout=5).close() is None
        except URLError:
            return False

    with Process([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]) as server:
        server.wait_for(answers, "the S3 server")
        region = {"region_name": "eu-west-1"}
        yield {"endpoint_url": endpoint, "key": "test", "secret": "test", "client_kwargs": region}


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return Store(str(tmp_path / "store"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setitem(fsspec.config.conf, "s3", request.getfixturevalue("s3_settings"))
    fsspec.filesystem("s3").mkdir(bucket := unique_name())
    return Store(f"s3://{bucket}/models")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Three models that differ in their weights alone."""
    root, fast = tmp_path_factory.mktemp("models"), small_model().fast
    for number in range(3):
        linear = fast.linear._replace(bias=fast.linear.bias + number)
        save(replace(small_model(), fast=replace(fast, linear=linear)), root / str(number))
    return sorted(root.iterdir())


def deploy_update(store, seed):
    current = store.current()
    base = store.versions.load(current.base)
    update = Learner(base.model).teach(event(3, seed)).online[1]
    version = store.versions.add_update(base.manifest, update)
    return store.deploy(structs.replace(current, version=version, kind="online"), current.number)


def weights_file(store, version):
    return f"files/{store.versions.manifest(version).files['fast/linear.npz']}"


def test_promote_and_roll_back_step_by_step(store, folders):
    assert store.current() is None
    first, second, third = (store.promote(folder).version for folder in folders)
    assert store.versions.load(third).model.predict(["hi"]) == load(folders[2]).predict(["hi"])
    online = deploy_update(store, 0)
    deploy_update(store, 1)

    assert [store.rollback().version for _ in range(3)] == [third, second, first]
    assert store.current().held
    with pytest.raises(StoreError, match="no version before"):
        store.rollback()
    assert not store.promote(online.version).held
    assert store.current().base == third


def test_of_racing_writers_exactly_one_moves_the_pointer(store, folders):
    current = store.promote(folders[0])
    # moto does not make its conditional writes atomic, so there the writers take turns.
    with ThreadPoolExecutor(8 if store.files.folder else 1) as pool:
        attempts = [pool.submit(Store(store.files.name).deploy, current, 1) for _ in range(8)]
    assert sum(isinstance(attempt.exception(), Conflict) for attempt in attempts) == 7
    with pytest.raises(FileExistsError):
        store.files.write("deployments/0000000002.json", b"{}", exclusive=True)
    assert store.current().number == 2


def test_a_follower_swaps_shares_what_is_unchanged_and_refuses_damage(store, folders):
    follower = Follower(store, "fast", fallback=folders[0])
    assert follower.model.version == load(folders[0]).version
    store.promote(folders[1])
    follower.poll()
    base = follower.model
    online = deploy_update(store, 0)
    follower.poll()
    assert follower.model.version == online.version
    assert follower.model.base.fast is base.fast

    damaged = store.promote(folders[2]).version
    whole = store.files.read(name := weights_file(store, damaged))
    store.files.write(name, whole[:1000])
    follower.poll()
    follower.poll()
    assert (follower.model.version, follower.refused) == (online.version, 1)
    newcomer = Follower(store, "fast")
    assert (newcomer.model.version, newcomer.refused) == (online.version, 1)

    store.promote(folders[2])
    follower.poll()
    assert follower.model.version == damaged


@pytest.mark.parametrize("harm", ["missing file", "cut manifest", "cut pointer", "later format"])
def test_a_half_written_deployment_is_refused_and_can_be_rolled_back(tmp_path, folders, harm):
    store = Store(str(tmp_path))
    good = store.promote(folders[0]).version
    follower = Follower(store, "fast")
    bad = store.promote(folders[1]).version
    pointer = tmp_path / "deployments/0000000002.json"
    match harm:
        case "missing file":
            store.files.remove(weights_file(store, bad))
        case "cut manifest":
            (tmp_path / f"versions/{bad}.json").write_text('{"format": 1, "sch')
        case "cut pointer":
            pointer.write_text("")
        case "later format":
            pointer.write_text('{"format": 2}')

    follower.poll()

    assert (follower.model.version, follower.refused) == (good, 1)
    assert Store(str(tmp_path)).rollback().version == good


def test_retention_is_bounded_and_keeps_what_a_rollback_needs(tmp_path, folders):
    store = Store(str(tmp_path))
    first, second = (store.promote(folder).version for folder in folders[:2])
    abandoned, in_progress = tmp_path / "files/.tocsin-draft-x", tmp_path / "files" / ("0" * 64)
    abandoned.touch()
    in_progress.touch()
    long_ago = time.time() - 2 * retention.ABANDONED_S
    (strangers := tmp_path / "files/notes.txt").touch()
    for path in (abandoned, strangers):
        os.utime(path, (long_ago, long_ago))

    for seed in range(retention.KEPT_ONLINE + 4):
        deploy_update(store, seed)

    assert len(store.history()) == len(store.versions.names()) == retention.KEPT_ONLINE + 2
    shared = len(store.versions.manifest(first).files)
    assert len(store.files.names("files")) == shared + 1 + retention.KEPT_ONLINE + 2
    assert [path.exists() for path in (abandoned, in_progress, strangers)] == [False, True, True]
    assert [store.rollback().version for _ in range(2)] == [second, first]


def test_one_refresh_at_a_time(store, folders, monkeypatch):
    store.promote(folders[0])
    with locking.refresh_lock(store.files), pytest.raises(Conflict, match="already running"):
        locking.refresh_lock(store.files).__enter__()
    # What a killed run leaves on S3 expires.
    store.files.write("refresh.lease", b"refreshing")
    monkeypatch.setattr(locking, "LEASE_S", 0.3)
    time.sleep(0.4)
    with locking.refresh_lock(store.files):
        assert store.current().number == 1


def test_a_manifest_cannot_name_a_file_outside_the_model(tmp_path, folders):
    store = Store(str(tmp_path))
    manifest = store.versions.manifest(store.promote(folders[0]).version)
    escaping = structs.replace(manifest, files=manifest.files | {"../x": "0" * 64})
    with pytest.raises(ModelError, match="lists the file"):
        parse_manifest(format_manifest(sealed(escaping)), "here")


def test_the_commands(tmp_path, folders):
    def tocsin(*arguments):
        return run_tocsin(*arguments, env={"TOCSIN_STORE": str(tmp_path / "store")})

    first, second = (Store(str(tmp_path / "store")).promote(folders[0]).version, load(folders[1]))
    assert tocsin("models", "promote", folders[1]).stdout == f"Promoted {second.version}\n"
    assert json.loads(tocsin("classify", "--text", "hi").stdout)["model"] == second.version
    assert first in tocsin("models", "rollback").stdout
    assert tocsin("models", "list").stdout.endswith(f"{first}  rollback   current, held\n")
    refused = tocsin("models", "promote", "0" * 12)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "has no version 000000000000" in refused.stderr


@pytest.mark.parametrize("chain", ["", "simplecache::"])
@pytest.mark.parametrize("password", ["hunter2", "hunter2/@?hunter2"])
def test_a_password_in_the_url_is_not_shown(chain, password):
    with pytest.raises(StoreError, match=f"open the store {chain}nosuch://host/path:") as raised:
        Store(f"{chain}nosuch://user:{password}@host/path?token=hunter2")
    assert "hunter2" not in str(raised.value)


def test_a_follower_starts_while_the_store_is_away_and_follows_when_it_returns(folders, caplog):
    class Remote(MemoryFileSystem):
        """Connects as it opens, like SFTP."""

        protocol, cachable, away = "remote", False, True

        def __init__(self, **options):
            if self.away:
                raise ConnectionRefusedError("no answer from remote://user:hunter2@models")
            super().__init__(**options)

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix("remote://"))

    fsspec.register_implementation("remote", Remote, clobber=True)
    follower = Follower(store := Store(f"remote://{unique_name()}"), "fast", folders[0])
    assert (follower.model.version, follower.reachable) == (load(folders[0]).version, False)
    assert "no answer from remote://models" in caplog.text

    Remote.away = False
    version = store.promote(folders[1]).version
    follower.poll()
    assert (follower.model.version, follower.reachable) == (version, True)


def test_aid_is_not_swapped_away_while_it_is_needed(tmp_path, folders):
    store = Store(str(tmp_path / "store"))
    with_aid = store.promote(folders[0]).version
    keeping, free = Follower(store, "fast", keep_aid=True), Follower(store, "fast")
    save(model_without_aid(), tmp_path / "own")
    own = store.promote(tmp_path / "own").version
    keeping.poll()
    free.poll()
    assert (keeping.model.version, keeping.refused) == (with_aid, 1)
    assert free.model.version == Follower(store, "fast", keep_aid=True).model.version == own
