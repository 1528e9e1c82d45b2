"""The floor: one search of the whole question, and the span reader on its five passages. No chat model.

    python benchmarks/reader_alone.py QUESTIONS --store STORE --out RESULTS

It always gives the reader's best span. Where the reader itself prefers "no answer", the status is partial.
"""

from baseline import main

from planhop.core.answer import Answer, Citation
from planhop.evaluation.contender import Attempt, Contender


class ReaderAlone(Contender):
    name = "reader-alone"

    def __init__(self, app, models):
        self.app, self.reader = app, models.reader

    async def attempt(self, question, within, history=()):
        passages = await self.app.search(question, k=5, within=within)
        read = await self.reader.read(question, [passage.text for passage in passages])
        evidence = tuple(passage.as_evidence() for passage in passages)
        spans = [(span, passage) for passage, found in zip(passages, read, strict=True) for span in found[:1]]
        if not spans:
            return Attempt(answer=Answer(run_id="", status="not_found", answer="", evidence=evidence))
        best, source = max(spans, key=lambda each: each[0].margin)
        text = source.text[best.start : best.end]
        answer = Answer(
            run_id="",
            status="answered" if best.margin > 0 else "partial",
            answer=f"{text} [1]",
            short_answer=text,
            citations=(Citation(number=1, document=source.document, title=source.title, quote=text),),
            evidence=evidence,
        )
        trace = (f"{s.margin:6.1f}  {p.title or p.document}: {p.text[s.start : s.end]}" for s, p in spans)
        return Attempt(answer=answer, trace="\n".join(trace))


if __name__ == "__main__":
    main(__doc__, ReaderAlone)
