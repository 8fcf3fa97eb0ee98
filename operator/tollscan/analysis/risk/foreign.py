"""A few verbs of other languages, for descriptions in which no English verb was found."""

from functools import cache

from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.words import plain
from tollscan.api.levels import Risk

_OPENING = 80

# Worst first. Stems in Chinese, Japanese, Korean, Russian, Spanish, Portuguese, French and German.
_STEMS = (
    (Risk.DESTRUCTIVE, "delete", "删除 刪除 清空 销毁 削除 삭제 удал elimin borra exclui apaga supprim lösch"),
    (
        Risk.WRITE,
        "change",
        "创建 新建 添加 更新 修改 发送 发布 上传 写入 设置 保存 执行 作成 追加 変更 送信 登録 実行 "
        "생성 추가 수정 전송 실행 "
        "созда добав обнов измен отправ crea cria crée actualiz atualiz envia envoi ajout modifi erstell aktualisier",
    ),
    (
        Risk.READ,
        "get",
        "查询 查詢 获取 搜索 搜尋 查看 列出 读取 检索 查找 计算 转换 定位 规划 分析 解析 统计 "
        "取得 検索 一覧 조회 검색 "
        "получ поиск найти obtien obten obtém busca consulta récupér recherch abruf",
    ),
)


@cache
def _folded(stems: str) -> list[str]:
    return [plain(stem, _OPENING) for stem in stems.split()]


def foreign_evidence(source: str, text: str) -> Evidence | None:
    opening = text[:_OPENING]
    for risk, meaning, stems in _STEMS:
        # A Latin stem could be part of an English word, so it counts only at the very start.
        if any(opening.startswith(stem) if stem.isascii() else stem in opening for stem in _folded(stems)):
            return Evidence(risk, f"{source} says '{meaning}' in another language.", False, meaning)
    return None
