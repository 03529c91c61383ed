"""Present a result: the HTML report, its charts, the summary, the terminal and the exports."""
