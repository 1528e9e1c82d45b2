"""How long one PDF takes to a first answer and to a full index, and what a search finds in each state.

    python benchmarks/first_answer.py FILE.pdf QUESTIONS.jsonl [--first-only] [--llamaindex]

Each question has its `document` and the `pages` that answer it. Times are CPU seconds, with one thread.
The first answer runs in a new process on an empty store, with its imports and the loading of the encoders.
Its chat model is scripted, so a model's own time is left out. `--llamaindex` needs llama-index-core and
pypdf, and gives LlamaIndex the same embedder, with passages of 512 tokens, which is all that it reads.
"""

import argparse
import asyncio
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from planhop import Planhop, ScriptedModel

CONFIG = {"models": {"threads": 1}}
K = 5


def open_app(store):
    return Planhop(store, config=CONFIG, model=ScriptedModel(lambda _: "The filing does not say."))


async def answer_once(file, question):
    with tempfile.TemporaryDirectory() as store:
        async with open_app(store) as app:
            await app.add(file, wait=False)
            await app.ask(question)


def first_answer_seconds(file, question):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run([sys.executable, __file__, "--once", file, question], check=True)
    return spent() - before


def extraction_seconds(file):
    import pypdfium2

    began = time.process_time()
    for page in pypdfium2.PdfDocument(file):
        page.get_textpage().get_text_range()
    return time.process_time() - began


def recall(questions, pages_found):
    hits = sum(not set(q["pages"]).isdisjoint(found) for q, found in zip(questions, pages_found, strict=True))
    return f"a right page in the top {K} for {hits} of {len(questions)}"


async def pages_in(store, question):
    async with open_app(store) as app:
        return [passage.page for passage in await app.search(question["question"], k=K)]


async def ours(file, questions, folder):
    store, began = folder / "store", time.process_time()
    async with open_app(store) as app:
        await app.add(file, wait=False)
    reading, cold = time.process_time() - began, []
    for number, question in enumerate(questions):  # a copy each, as a search keeps what it embeds
        cold.append(await pages_in(shutil.copytree(store, folder / str(number)), question))
    print(f"text only: {reading:.1f} s, {recall(questions, cold)}", flush=True)
    began = time.process_time()
    async with open_app(store) as app:
        await app.finish_indexing()
    seconds = reading + time.process_time() - began
    print(f"full index: {seconds:.1f} s, {recall(questions, [await pages_in(store, q) for q in questions])}")


def llamaindex(file, questions):
    import pypdf
    from llama_index.core import Document, VectorStoreIndex
    from llama_index.core.embeddings import BaseEmbedding
    from llama_index.core.node_parser import SentenceSplitter

    from planhop.models.library import Models
    from planhop.models.settings import ModelSettings

    embedder, runner = Models(ModelSettings(**CONFIG["models"])).embedder, asyncio.Runner()

    class Same(BaseEmbedding):
        def _get_text_embeddings(self, texts):
            return runner.run(embedder.embed(texts, "passage")).tolist()

        def _get_text_embedding(self, text):
            return self._get_text_embeddings([text])[0]

        def _get_query_embedding(self, query):
            return runner.run(embedder.embed([query], "query"))[0].tolist()

        async def _aget_query_embedding(self, query):
            return (await embedder.embed([query], "query"))[0].tolist()

    began = time.process_time()
    pages = enumerate(pypdf.PdfReader(file).pages, 1)
    documents = [Document(text=page.extract_text(), metadata={"page": number}) for number, page in pages]
    splitter = SentenceSplitter(chunk_size=512, chunk_overlap=20)
    index = VectorStoreIndex.from_documents(documents, embed_model=Same(), transformations=[splitter])
    seconds, retriever = time.process_time() - began, index.as_retriever(similarity_top_k=K)
    found = [[node.metadata["page"] for node in retriever.retrieve(q["question"])] for q in questions]
    print(f"LlamaIndex, by vector alone: {seconds:.1f} s, {recall(questions, found)}")


def main(options):
    lines = options.questions.read_text().splitlines()
    questions = [q for q in map(json.loads, lines) if q["document"] == options.file.name]
    extraction = statistics.median(extraction_seconds(options.file) for _ in range(3))
    first = statistics.median(first_answer_seconds(options.file, q["question"]) for q in questions[:3])
    print(
        f"pypdfium2: {extraction:.2f} s; first answer: {first:.1f} s, {first / extraction:.1f}x", flush=True
    )
    if not options.first_only:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(ours(options.file, questions, Path(folder)))
    if options.llamaindex:
        llamaindex(options.file, questions)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--once"]:
        sys.exit(asyncio.run(answer_once(*sys.argv[2:])))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--first-only", action="store_true")
    parser.add_argument("--llamaindex", action="store_true")
    main(parser.parse_args())
