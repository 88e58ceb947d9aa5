import pandas as pd
from matplotlib.figure import Figure

from qmolprop.reports.report import Report


def test_a_report_escapes_text_and_needs_no_other_file(tmp_path):
    report, hostile = Report("<script>"), '"><script>'
    report.table(pd.DataFrame({hostile: [hostile]}), hostile)
    report.figure(Figure(), hostile)
    page = report.write(tmp_path, {}).read_text()
    assert "<script>" not in page
    assert page.count("src=") == page.count('src="data:') == 1
