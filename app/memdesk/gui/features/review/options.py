"""Above the list: how strict Similar is, and having the user's model judge the questions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import islice

from PySide6.QtWidgets import QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import ProgressLine, button, column, label, row
from memdesk.model.errors import MemdeskError
from memdesk.model.progress import Progress
from memdesk.model.review import Check, Finding, Strictness
from memdesk.model.settings import CurrentSettings
from memdesk.views.review_pages import Listed

# Each is a request that may cost money, so one click asks about no more than this.
_MOST_JUDGED_AT_ONCE = 50
_STRICTNESS_TIPS = {
    Strictness.STRICT: "Only records that are very close",
    Strictness.NORMAL: "Records that probably say the same",
    Strictness.LOOSE: "More groups, of which more are wrong",
}


class QueueOptions(QWidget):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
        self._doubtful: list[Finding] = []
        self._judged: list[Finding] = []
        self._check: Check | None = None
        self.strictness = {each: button(each.capitalize(), partial(self._set, each), "quiet") for each in Strictness}
        for strictness, each in self.strictness.items():
            each.setCheckable(True)
            each.setToolTip(_STRICTNESS_TIPS[strictness])
        self._strictness_row = QWidget()
        self._strictness_row.setLayout(row(*self.strictness.values(), None, spacing=2))
        self.judge_button = button("", self._ask_for_endpoint, "link")
        self.cancel_button = button("Cancel", self._cancel, "link")
        self.judge_button.setToolTip("Sends the records of the next questions to your language model")
        self._progress, self.problem = ProgressLine(), label(tone="error", wrap=True)
        self.problem.hide()
        judging = row(self.judge_button, self._progress, self.cancel_button, spacing=4)
        self.judge_button.setStyleSheet("text-align: left;")
        self.setLayout(column(self._strictness_row, judging, self.problem, spacing=4, margins=(12, 6, 12, 6)))
        client.findings.judging_wanted.connect(self._ask_for_endpoint)

    def show_for(self, check: Check, queue: Sequence[Listed]) -> None:
        findings = (listed.finding for listed in queue)
        doubtful = (f for f in findings if not f.certain and f.verdict is None and f.keeps_one)
        self._doubtful = list(islice(doubtful, _MOST_JUDGED_AT_ONCE))
        if check is not self._check:
            self.problem.hide()
        self._check = check
        self._update()

    def _update(self) -> None:
        is_judging, count = self._client.long_jobs.awaits("judging"), len(self._doubtful)
        is_similar = self._check is Check.SIMILAR
        self._strictness_row.setVisible(is_similar)
        for strictness, each in self.strictness.items():
            each.setChecked(strictness is self._client.findings.strictness)
        self.judge_button.setText(f"Have your model judge {count:,}")
        self.judge_button.setVisible(count > 0 and not is_judging)
        self._progress.setVisible(is_judging)
        self.cancel_button.setVisible(is_judging)
        self.setVisible(is_similar or is_judging or count > 0 or not self.problem.isHidden())

    def _set(self, strictness: Strictness) -> None:
        self._client.findings.set_strictness(strictness)
        self._update()

    def _ask_for_endpoint(self) -> None:
        if self._client.long_jobs.awaits("judging"):
            return
        if not self._doubtful:
            self.problem.setText("No question here is left for your model. It judges those that compare records.")
            self.problem.show()
            self._update()
            return
        judge = partial(self._judge, self._doubtful)
        self._client.reads.ask(lambda api: api.settings.current(), judge, channel="endpoint")

    def _judge(self, findings: list[Finding], settings: CurrentSettings) -> None:
        if not settings.endpoint.url:
            self._client.actions.trigger("language-model")
            return
        self._judged = findings
        self.problem.hide()
        self._progress.show_progress(Progress(f"Asking {settings.endpoint.model}"))
        self._client.long_jobs.ask(
            lambda api: api.judging.judge(findings),
            lambda _: self._end(),
            self._refuse,
            channel="judging",
            progress=self._progress.show_progress,
        )
        self._update()

    def _cancel(self) -> None:
        self._client.long_jobs.cancel("judging")
        self._end()

    def _refuse(self, error: MemdeskError) -> None:
        self.problem.setText(wording.sentence(str(error)))
        self.problem.show()
        self._end()

    def _end(self) -> None:
        """However it ended, the verdicts so far are kept."""
        client, findings = self._client, self._judged
        client.reads.ask(lambda api: api.review_view.verdicts(findings), client.findings.add_verdicts)
        self._update()
