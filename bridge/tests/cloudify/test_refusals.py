"""Cloudify reinstalls a node whose check, update or heal fails. That must delete nothing."""

from __future__ import annotations

from cluster import Relay
from harness import BLUEPRINTS, EngineTest


class RefusalTest(EngineTest):
    def setUp(self) -> None:
        super().setUp()
        self.relay = Relay(self.cluster.server)
        self.addCleanup(self.relay.close)
        self.shop = self.deployment(
            BLUEPRINTS / "claims/blueprint.yaml", client_config=self.connection(self.relay.url)
        )
        self.shop.secrets["password"] = "correct-horse"
        self.shop.run("install")
        self.before = self.contents()
        self.assertEqual(len(self.before), 4, self.before)

    def test_immutable_field_of_a_claim(self) -> None:
        self.shop.inputs.update(access_mode="ReadWriteMany", replace=True)
        self.assert_update_refused("claim")
        self.shop.run("uninstall")
        self.assert_left({})

    def test_pruned_claim(self) -> None:
        self.shop.inputs["with_archive"] = False
        self.assert_update_refused("files")
        self.shop.run("uninstall")
        self.assert_left({})

    def test_reinstall_that_ignores_failures(self) -> None:
        self.shop.inputs.update(access_mode="ReadWriteMany", with_archive=False)
        outcome = self.shop.attempt("update", ignore_failure=True)
        self.assertEqual(outcome.ran("delete"), {"claim", "files"}, outcome.log)
        self.assertEqual(self.contents(), self.before)
        self.shop.run("uninstall")
        self.assert_left({})

    def test_corrected_update_after_a_refusal(self) -> None:
        self.shop.inputs["with_archive"] = False
        self.assert_update_refused("files")
        self.shop.inputs.update(with_archive=True, colour="blue")
        # The failed reinstall left the instance not started, so Cloudify stores the
        # correction but passes over the instance. Install starts it again.
        self.assertEqual(self.shop.run("update").ran("check_drift"), {"claim"})
        self.shop.run("install")
        self.shop.run("update")
        self.assertEqual(self.live("configmaps", "settings")["data"], {"colour": "blue"})
        self.assertEqual(self.contents(), self.before)

    def test_drift_check_that_never_gets_through(self) -> None:
        self.relay.cut = True
        outcome = self.shop.attempt("update", retries=2, watch=self.mend_for_delete)
        self.assertGreater(self.relay.dropped, 0)
        self.assertIsNotNone(outcome.error)
        self.assertEqual(outcome.ran("delete"), set(), outcome.log)
        self.assertEqual(self.contents(), self.before)

    def test_drift_check_that_gets_through_later(self) -> None:
        def mend_for_retry(line: str) -> None:
            if "[retry 1/" in line:
                self.relay.cut = False

        self.relay.cut = True
        self.shop.inputs["colour"] = "blue"
        outcome = self.shop.run("update", retries=5, watch=mend_for_retry)
        self.assertGreater(self.relay.dropped, 0)
        self.assertEqual(outcome.ran("delete"), set(), outcome.log)
        self.assertEqual(self.live("configmaps", "settings")["data"], {"colour": "blue"})
        self.assertEqual(self.contents(), self.before)

    def test_network_lost_between_drift_check_and_update(self) -> None:
        def cut_for_update(line: str) -> None:
            if "Updating node instance" in line:
                self.relay.cut = True
            self.mend_for_delete(line)

        self.shop.inputs["colour"] = "blue"
        outcome = self.shop.attempt("update", retries=1, watch=cut_for_update)
        self.assertEqual(outcome.ran("delete"), {"files"}, outcome.log)
        self.assertEqual(self.contents(), self.before)

    def test_network_lost_during_heal(self) -> None:
        def cut_for_heal(line: str) -> None:
            if "Healing node instance" in line:
                self.relay.cut = True
            self.mend_for_delete(line)

        self.cluster.delete(self.path("configmaps", "settings"))
        outcome = self.shop.attempt("heal", retries=1, watch=cut_for_heal)
        self.assertEqual(outcome.ran("delete"), {"files"}, outcome.log)
        after = self.contents()
        del self.before["configmaps/settings"]
        self.assertEqual({key: after.get(key) for key in self.before}, self.before)

    def test_data_shaped_like_a_function_is_not_evaluated(self) -> None:
        outcome = self.shop.run("pull")
        self.assertEqual(self.shop.drifted(), {})
        self.assertNotIn("correct-horse", repr(outcome))
        self.assertEqual(self.live("configmaps", "lookalike")["data"], {"get_secret": "password"})

    def assert_update_refused(self, node: str) -> None:
        outcome = self.shop.attempt("update")
        self.assertIsNotNone(outcome.error)
        self.assertIn("(ReinstallRefused)", outcome.log)
        self.assertEqual(outcome.ran("delete"), {node}, outcome.log)
        self.assertEqual(self.contents(), self.before)

    def mend_for_delete(self, line: str) -> None:
        """Bring the network back at the worst moment: just as a reinstall begins."""
        if "Stopping node instance" in line or "Deleting node instance" in line:
            self.relay.cut = False
