import hashlib
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioembed import InputError, UnavailableError
from bioembed.plugin import download
from zoo_support import serving, sha256

CONTENT = hashlib.shake_128(b"weights").digest(600_000)
HASH = f"sha256:{sha256(CONTENT)}"
FILES = {"/file": CONTENT}


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("time.sleep", waited.append)
    return waited


@pytest.fixture
def target(tmp_path):
    return tmp_path / "new" / "file.bin"


def ranges(server):
    return [wanted for _, _, wanted in server.requests]


def leave_partial(target, content):
    target.parent.mkdir()
    target.with_name("file.bin.part").write_bytes(content)


def test_a_file_is_fetched_once_through_a_redirect(target):
    with serving({"/a%20b%C3%A9": "/file", **FILES}) as server:
        for _ in range(2):
            assert download(f"{server.url}/a bé", target, HASH).read_bytes() == CONTENT
    assert len(server.requests) == 2
    assert {path.name for path in target.parent.iterdir()} <= {"file.bin", ".file.bin.lock"}


def test_a_git_blob_id_is_the_one_that_git_gives(target):
    git = subprocess.run(["git", "hash-object", "--stdin"], input=CONTENT, capture_output=True)
    with serving(FILES) as server:
        download(f"{server.url}/file", target, f"git-blob:{git.stdout.decode().strip()}")
        with pytest.raises(UnavailableError, match="does not match"):
            download(f"{server.url}/file", target, f"git-blob:{'0' * 40}")
    assert target.read_bytes() == CONTENT


def test_a_wrong_hash_leaves_no_file(target):
    with serving({"/file": b"<html>Sign in</html>"}) as server:
        with pytest.raises(UnavailableError, match="does not match the hash") as caught:
            download(f"{server.url}/file", target, HASH)
        assert f"{server.url}/file" in str(caught.value)
    assert str(target) in str(caught.value)
    assert not list(target.parent.glob("file*"))


def test_a_damaged_copy_is_replaced(target):
    target.parent.mkdir()
    target.write_bytes(CONTENT[:-1])
    with serving(FILES) as server:
        assert download(f"{server.url}/file", target, HASH).read_bytes() == CONTENT


@given(
    faults=st.lists(st.sampled_from([408, 500, 503, "cut", "wrong part"]), max_size=3),
    resumes=st.booleans(),
    tags=st.booleans(),
    checksum=st.sampled_from([HASH, None]),
)
def test_any_three_faults_are_survived(tmp_path_factory, faults, resumes, tags, checksum):
    target = tmp_path_factory.mktemp("download") / "file"
    with serving(FILES, faults, resumes, tags) as server:
        assert download(f"{server.url}/file", target, checksum).read_bytes() == CONTENT


def test_a_broken_transfer_goes_on_from_where_it_broke_also_in_a_later_run(target):
    with serving(FILES, ["cut", "cut", 404]) as server:
        with pytest.raises(UnavailableError):
            download(f"{server.url}/file", target, HASH)
        assert download(f"{server.url}/file", target, HASH).read_bytes() == CONTENT
    first, second, third = (int(wanted[len("bytes=") : -1]) for wanted in ranges(server)[1:])
    assert 200_000 < first < second == third


@pytest.mark.parametrize(("status", "requests"), [(503, 4), (404, 1), (403, 1), (429, 1)])
def test_retries_end_and_a_refusal_is_not_retried(target, waits, status, requests):
    with serving(FILES, [status] * 9) as server, pytest.raises(UnavailableError, match=str(status)):
        download(f"{server.url}/file", target)
    assert len(server.requests) == requests
    assert waits == [1, 2, 3][: requests - 1]
    assert not target.exists()


@pytest.mark.parametrize(
    ("status", "asked", "wait"),
    [
        (429, 90, 90),
        (403, 7, 7),
        (503, "Tue, 01 Sep 2026 12:02:00 GMT", 120),
        (503, "Tue, 01 Sep 2026 11:00:00 GMT", 0),
        (503, "-soon", 0),
    ],
)
def test_the_wait_that_a_server_asks_for_is_kept(target, waits, monkeypatch, status, asked, wait):
    monkeypatch.setattr("time.time", lambda: 1788264000)  # noon on that day
    with serving(FILES, [(status, {"Retry-After": asked})]) as server:
        assert download(f"{server.url}/file", target, HASH).read_bytes() == CONTENT
    assert sum(waits) == 1 + wait


@pytest.mark.parametrize("status", [400, 401, 404, 410])
def test_a_refusal_stands_whatever_wait_it_names(target, waits, status):
    with serving(FILES, [(status, {"Retry-After": 5})]) as server:
        with pytest.raises(UnavailableError, match=f"HTTP {status}"):
            download(f"{server.url}/file", target)
        assert len(server.requests) == 1
    assert not waits


def test_a_long_wait_is_left_to_the_user(target, waits):
    with serving(FILES, [(429, {"Retry-After": 1800})]) as server:
        with pytest.raises(UnavailableError, match=r"HTTP 429; .* try again in 30"):
            download(f"{server.url}/file", target)
        assert len(server.requests) == 1
    assert not waits


def test_a_proxy_that_cannot_be_used_is_named_as_the_cause(target, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with serving(FILES) as server:
        monkeypatch.setenv("http_proxy", server.url.replace("http", "gopher"))
        with pytest.raises(UnavailableError, match=r"(?i)proxy"):
            download(f"{server.url}/file", target)


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        (CONTENT[:1000], ["bytes=1000-"]),
        (CONTENT, []),
        (b"spoilt", ["bytes=6-", None]),
        (CONTENT + b"!", ["bytes=600001-", None]),
    ],
    ids=["a part", "all", "wrong bytes", "too much"],
)
def test_what_a_killed_run_left_is_used_if_it_is_right(target, left, expected):
    leave_partial(target, left)
    with serving(FILES) as server:
        assert download(f"{server.url}/file", target, HASH).read_bytes() == CONTENT
    assert ranges(server) == expected


@pytest.mark.parametrize("tags", [True, False])
def test_two_versions_of_a_file_with_no_hash_are_never_joined(target, tags):
    with serving(dict(FILES), ["cut", 404], tags=tags) as server:
        with pytest.raises(UnavailableError):
            download(f"{server.url}/file", target)
        assert not target.exists()
        server.files["/file"] = CONTENT[::-1]
        assert download(f"{server.url}/file", target).read_bytes() == CONTENT[::-1]


def test_downloads_at_the_same_time_share_one_transfer(target):
    with serving(FILES) as server, ThreadPoolExecutor(3) as pool:
        paths = list(pool.map(lambda _: download(f"{server.url}/file", target, HASH), range(3)))
    assert paths == [target] * 3
    assert len(server.requests) == 1


def test_offline_opens_no_connection(target, monkeypatch):
    monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
    with serving(FILES) as server:
        with pytest.raises(UnavailableError, match="BIOEMBED_OFFLINE"):
            download(f"{server.url}/file", target, HASH)
        target.parent.mkdir()
        target.write_bytes(CONTENT)
        assert download(f"{server.url}/file", target, HASH) == target
    assert not server.requests


def test_a_server_that_is_down_is_named_in_plain_words(target):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match=r"/file: [\w ]+ refused[\w ]*\. Fetch"):
            download(f"http://127.0.0.1:{closed.getsockname()[1]}/file", target)


@pytest.mark.parametrize("url", ["weights.h5", "http://", "http://[", "own file"])
def test_only_web_addresses_are_taken(target, tmp_path, url):
    (tmp_path / "own").write_bytes(CONTENT)
    url = (tmp_path / "own").as_uri() if url == "own file" else url
    with pytest.raises(InputError, match="http or https"):
        download(url, target)


@pytest.mark.parametrize("checksum", ["md5:" + "0" * 32, "sha256:abc", "g" * 64])
def test_a_malformed_hash_is_refused_before_the_transfer(target, checksum):
    with serving(FILES) as server, pytest.raises(InputError, match="Unknown hash"):
        download(f"{server.url}/file", target, checksum)
    assert not server.requests


def test_a_terminal_gets_a_bar(target, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with serving(FILES) as server:
        download(f"{server.url}/file", target)
    shown = capsys.readouterr()
    assert "Downloading file.bin" in shown.err
    assert not shown.out
