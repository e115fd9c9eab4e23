import pytest

from raysum.text.readability import is_cased, is_readable


@pytest.mark.parametrize(
    "text",
    [
        "Patients were assigned to one of three arms:",
        "and the second group received a placebo.",
        "Forced expiratory volume measured at study visits",
        "The effect was clear (as in the inverse of Fig.",
        "Table 2 shows the baseline characteristics of both groups.",
        "The doses in each group are reported in Table 3.",
        "The rest of this paper is organized as follows.",
        "In Section 4, we describe the training procedure.",
        "The protocol was approved by the local ethics committee.",
        "This work was supported by a grant from the council.",
        "Code is available at https://example.org/code for all.",
        "We present these results in Table 3.",
        "The next section presents an analytic model of the queue.",
        "All values are shown in Table 1 and Supplementary Table S2.",
        "All participants provided written informed consent before enrolment.",
        "Ethical and governance approval has been obtained from the trust.",
        "The authors declare no conflict of interest.",
        "The change was small, with p = 0.05",
        "A 0.3 1.2 44 5.1 = 7 + 2 B 19.",
    ],
)
def test_fragments_and_boilerplate_are_unreadable(text):
    assert not is_readable(text, cased=True)


@pytest.mark.parametrize(
    "text",
    [
        "Pain fell by 2.1 points (95% CI 1.4 to 2.8; p < 0.001).",
        "Table 2 shows that mortality was halved in the treated group.",
        "As shown in Figure 3, the error falls with depth.",
        "mRNA levels rose in a) liver and b) kidney.",
        "Supplementation with 4000 IU of vitamin D reduced falls.",
        "Mortality is reduced in the supplementation group.",
        "Fewer died in the treated group.12",
        "Algorithm 1 runs in linear time.",
        "Table 2 shows a 40% lower mortality.",
        "In Section 4 we prove that the problem is NP-hard.",
        "de novo mutations were common.",
        "The difference was significant ( = 4.95 , p = 0.025 ) .",
        "p53 was lost in most tumours.",
        "Patients gave informed consent more often after seeing the video.",
        'They called it "the best option."',
        "Caesarean section rates were lower in the midwife group.",
    ],
)
def test_findings_are_readable(text):
    assert is_readable(text, cased=True)


def test_a_paper_all_in_lower_case_has_whole_sentences():
    texts = ["we study solitons ( see below ) .", "they collide ."]
    assert is_readable(texts[0], is_cased(texts))
