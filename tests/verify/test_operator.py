"""Export, key rotation and the operator's own check, beside a running installation."""

import pytest

from glasslog.errors import ConfigError
from glasslog_cli.rotation import rotate
from glasslog_publisher.keys import new_key
from tests.rigs.chain import first_fault, parse_lines
from tests.rigs.served import run_glasslog, serving, write_config


def ledger_of(served):
    return parse_lines(served.get("/_ledger").text)


def test_a_running_publisher_goes_on_with_a_rotated_key_and_the_export_verifies(tmp_path, repo):
    first = repo.commit({"content/a": "1"})
    with serving(tmp_path, "serve", repo.path) as served:
        served.wait_until_listed(first)
        (tmp_path / "keys").write_bytes(served.get("/_ledger/keys").content)
        assert run_glasslog(tmp_path, "verify", served.url).returncode == 0
        for text in "23":
            assert "hands over" in run_glasslog(tmp_path, "keys", "rotate").stdout
            served.wait_until_listed(repo.commit({"content/a": text}))
        entries = ledger_of(served)
        assert (first_fault(entries), len({entry["key_id"] for entry in entries})) == (None, 3)
        assert run_glasslog(tmp_path, "verify", served.url).stdout.startswith("VALID")
        from_web = run_glasslog(tmp_path, "ledger", "export", served.url).stdout
    run_glasslog(tmp_path, "ledger", "export", "-o", "chain.jsonl")
    assert (tmp_path / "chain.jsonl").read_text() == from_web
    offline = run_glasslog(tmp_path, "verify", "chain.jsonl", "--keys", "keys", "--repo", repo.path)
    assert (offline.stdout[:5], "(trusted)" in offline.stdout) == ("VALID", True)


def test_an_operators_check_is_recorded_with_its_verdict(site, tmp_path):
    site.publish({"content/a": "original"})
    write_config(tmp_path, {"demo": {"repo": site.repo.path}}, redis_url=site.redis_url)
    assert "Recorded as entry 3." in run_glasslog(tmp_path, "ledger", "verify").stdout
    next(site.store_dir.glob("blobs/*/*")).write_text("tampered")
    assert run_glasslog(tmp_path, "ledger", "verify").returncode == 1
    recorded = [site.ledger().entry(seq).payload for seq in (3, 4)]
    assert [(each["through"], each["verdict"]) for each in recorded] == [
        (2, "VALID"),
        (3, "BROKEN"),
    ]
    site.publish({"content/a": "next"})

    (site.store_dir / "ledger" / f"{2:012}.json").unlink()
    assert run_glasslog(tmp_path, "ledger", "verify").stdout.startswith(
        "BROKEN at entry 2 (missing)"
    )
    assert not (site.store_dir / "ledger" / f"{2:012}.json").exists()


def test_a_rotation_that_was_cut_short_is_finished_by_the_next(site):
    site.publish({"content/a": "1"})
    cut_short = rotate(site.config, None)
    next(cut_short)
    with pytest.raises(ConfigError, match="glasslog keys rotate"):
        site.publish({"content/a": "2"})
    list(rotate(site.config, None))
    site.sync()
    assert site.kinds() == ["key", "version", "key", "version"]


def test_a_key_that_the_operator_keeps_is_handed_over_to_a_given_one(site, tmp_path):
    site.publish({"content/a": "1"})
    write_config(tmp_path, {"demo": {"repo": site.repo.path}})
    env = {"GLASSLOG_SIGNING_KEY": (site.data_dir / "secrets" / "signing-key.pem").read_text()}
    assert "--new-key" in run_glasslog(tmp_path, "keys", "rotate", env=env).stderr
    key = new_key().decode()
    run_glasslog(tmp_path, "keys", "rotate", "--new-key", "-", env=env, stdin=key)
    site.settings = {"signing_key": key}
    site.restart()
    site.publish({"content/a": "2"})
    assert site.kinds() == ["key", "version", "key", "version"]
