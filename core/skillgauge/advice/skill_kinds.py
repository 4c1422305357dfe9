"""Common kinds of skill, each with the words by which people ask for it."""

KINDS = {
    "charts and dashboards": "chart graph plot dashboard visualization visualize gráfico painel "
    "グラフ ダッシュボード 图表 仪表盘",
    "spreadsheets": "spreadsheet excel xlsx workbook planilha 表計算 エクセル 表格",
    "slides": "slide deck presentation powerpoint pptx apresentação スライド プレゼン 幻灯片",
    "Word documents": "docx ワード",
    "PDF files": "pdf",
    "financial analysis": "finance financial earnings financeiro finanças 財務 決算 财务",
    "natural writing": "humanize humanizer robotic humanizar humanizador",
    "front ends and design": "frontend ui ux css webpage website フロントエンド 前端",
    "driving a browser": "browser scrape scraping playwright navegador ブラウザ 浏览器",
    "debugging": "debug bug crash stacktrace depurar デバッグ 调试",
    "release notes": "changelog リリースノート",
    "diagrams": "diagram flowchart mermaid diagrama フローチャート 流程图",
    "databases": "sql database postgres mysql sqlite データベース 数据库",
    "translation": "translate translation traduzir tradução",
}
WHERE_TO_LOOK = (
    "your host's plugin marketplace",
    "github.com/anthropics/skills",
    "github.com/openai/skills",
    "skills.sh",
)
