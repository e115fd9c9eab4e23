"""Small JATS articles for the readers' tests."""

from raysum.paper import Paper
from raysum.readers.document import Document
from raysum.readers.registry import parse


def article(body="<p>Moss grows slowly.</p>", meta="", pmcid="7", after=""):
    identifier = f'<article-id pub-id-type="pmc">{pmcid}</article-id>' if pmcid else ""
    return (
        f"<article><front><article-meta>{identifier}<title-group><article-title>On <italic>moss</italic>"
        f"</article-title></title-group>{meta}</article-meta></front><body>{body}</body>{after}</article>"
    )


def sec(title, *contents):
    inner = "".join(part if part.startswith("<") else f"<p>{part}</p>" for part in contents)
    return f"<sec><title>{title}</title>{inner}</sec>"


def results(data, name="/papers/moss.v2.xml"):
    return list(parse(Document(name, data.encode() if isinstance(data, str) else data)))


def read(data):
    (paper,) = results(data)
    assert isinstance(paper, Paper), paper
    return paper


def sentences(body):
    return [sentence.text for sentence in read(article(body)).sentences]
