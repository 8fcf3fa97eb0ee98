# Stems of common verbs in Chinese, Japanese, Korean, Russian, Spanish, Portuguese, French, German, Italian and Turkish.
# The worst meaning comes first.

delete:
  risk: destructive
  stems: >-
    删除 刪除 清空 清除 移除 销毁 卸载 削除 消去 삭제 제거 удал очист
    elimin borra exclui apaga supprim effac lösch entfern rimuov siler

change:
  risk: write
  stems: >-
    创建 新建 新增 添加 更新 修改 编辑 发送 发布 上传 下载 写入 设置 保存 提交 取消 启动 停止 重启 关闭 移动
    复制 导入 安装 部署 下单 支付 转账 点赞 回复 重命名 建立 發送 傳送 上傳 寫入 儲存 編輯
    作成 追加 変更 編集 送信 登録 投稿 書き込 起動 アップロード
    생성 추가 수정 변경 전송 발송 저장 등록 작성 업로드 업데이트 취소
    созда добав обнов измен отправ сохран запис установ отмен
    crea cria crée actualiz atualiz envia envoi envoy ajout modifi modifica agrega añad adicion guarda salva
    enregistr erstell aktualisier speicher hinzufüg aggiung aggiorna invia oluştur günceller gönder ekler

run:
  risk: write
  stems: >-
    执行 執行 実行 실행 выполн запус ejecut executa ausführ esegu

get:
  risk: read
  stems: >-
    查询 查詢 获取 獲取 搜索 搜尋 查看 列出 读取 检索 查找 计算 转换 定位 规划 分析 解析 统计 检查 显示 推荐
    取得 検索 一覧 表示 조회 검색 가져옵 가져오 분석 получ поиск найти показ
    obtien obten obtém busca consulta lista muestra pesquisa récupér recherch affich abruf sucht cerca ottien
    getirir listeler
