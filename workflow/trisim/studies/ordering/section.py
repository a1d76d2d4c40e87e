"""The ordering study's tables on disk, and its section of the report."""

from pathlib import Path

from trisim.io.atomic import atomic_path
from trisim.report import text
from trisim.report.content import Part, Picture, Section
from trisim.report.tables import write_table
from trisim.studies.ordering import claims
from trisim.studies.ordering.results import Results, read_study
from trisim.studies.ordering.tables import keyword_table, precision_table


def write_tables(
    folder: Path,
    titles: dict[str, str],
    depths: list[int],
    keyword_tasks: int,
    out: Path,
    section: Path,
) -> None:
    """Write Tables 4 and 5 to `out`, and the report's `section`, from the files under `folder`."""
    study = read_study(folder, titles)
    keywords, precision = keyword_table(study), precision_table(study, depths)
    write_table(out / "table4", *keywords)
    write_table(out / "table5", *precision)

    def picture(name: str, title: str, caption: str) -> Picture:
        return Picture(title=title, caption=caption, path=f"{out.name}/{name}.png")

    recall = (
        f"The mean over the repeats. Methods that use keywords start {keyword_tasks:,} tasks late, "
        "which is what collecting the keywords is taken to cost."
    )
    parts = [
        Part(
            heading="The keywords",
            paragraphs=[_describe(results) for results in study],
            claims=claims.on_keywords(study),
            exhibits=[
                picture(
                    "figure5",
                    "Figure 5. The precision of the keywords",
                    "Of those that match a document. Each bar includes its upper end.",
                ),
                keywords[1],
            ],
        ),
        Part(
            heading="Finding the positives",
            claims=claims.on_methods(study, depths),
            exhibits=[
                picture("figure6", "Figure 6. Recall against tasks done", recall),
                picture("figure7", "Figure 7. Recall in the first 500 tasks", recall),
                precision[1],
            ],
        ),
        Part(
            heading="The paper's future work",
            claims=claims.on_future_work(study, depths),
            exhibits=[
                picture(
                    "evolution",
                    "How the feature sets and the weights evolve",
                    "In the median repeat. Left: the sizes of SFSelect's three sets; an active "
                    "feature has weight 1 and the others 0. Right: ML's weight for each keyword, "
                    "naming those that end highest, with their precision in the whole corpus.",
                )
            ],
        ),
    ]
    content = Section(
        title="Paper 2: ordering tasks",
        paragraphs=[
            "Nemoto, Tajima and Morishima find rare positive documents early by learning which "
            "suggested keywords to trust. The data differs: their Japanese news articles and "
            "crowd-suggested keywords are not available, so this is their protocol on "
            f"{text.listing(titles.values())}, with each answer taken from the corpus's labels. "
            "The text model is trisim's own default method, and also reads the whole text.",
            "Brackets hold 95% t intervals, paired over the repeats, and “beyond noise” means that "
            "one excludes zero. Repeats differ only in how ties and random draws fall, so the "
            "intervals say nothing about other corpora or keywords, and a method that meets few "
            "ties hardly varies.",
        ],
        parts=parts,
    )
    with atomic_path(section) as path:
        path.write_text(content.model_dump_json(), encoding="utf-8")


def _describe(results: Results) -> str:
    keywords = "It has no keywords."
    if len(results.quality):
        keywords = (
            f"Of its {len(results.quality):,} keywords, {len(results.keywords):,} match a document."
        )
    return (
        f"{results.title} has {results.documents:,} documents, of which {results.positives:,} "
        f"({results.positives / results.documents:.1%}) are positive. {keywords}"
    )
