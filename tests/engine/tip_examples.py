"""What members paste into questions, for the tests of tips."""

from answerpin.engine.threads import Post, Thread
from answerpin.engine.tips import find_tips

PICTURE = "![](https://cdn.discordapp.com/attachments/1/2/image.png)"
ASK = "Why does the second call stop early?"
PYTHON = "def total(rows):\n    result = 0\n    for row in rows:\n        result += row.price\n    return result"
CODE = {
    "python": PYTHON,
    "short python": "for name in names:\n    print(name)",
    "javascript": "const rows = await load();\nrows.forEach(row => {\n  console.log(row);\n});",
    "java": "public class Main {\n  int size = 3;\n  void run() { step(size); }\n}",
    "c": '#include <stdio.h>\nint main(void) {\n  printf("it is not the end of the line yet");\n}',
    "go": 'func main() {\n  rows := load()\n  fmt.Println("rows", rows)\n}',
    "json": '{\n  "name": "shop",\n  "port": 8080\n}',
    "html": '<div class="card">\n<img src="a.png">\n</div>',
    "shell": 'for f in *.txt; do\n  name=$(basename "$f")\n  count=$(wc -l "$f")\ndone',
    "sql": "SELECT name, count(id)\nFROM orders\nWHERE price > 3\nGROUP BY name;",
    "yaml": "jobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4",
    "toml": '[package]\nname = "shop"\nversion = "0.3.1"\nedition = "2021"\n[dependencies]\nserde = "1"',
    "nginx": "server {\n  listen 80;\n  location / {\n    proxy_pass http://app:3000;\n  }\n}",
    "dockerfile": 'FROM node:20\nWORKDIR /app\nCOPY . .\nRUN npm ci\nCMD ["node", "index.js"]',
    "luau": "local part = script.Parent\nif part.Anchored then\n  part.Color = Color3.new(1, 0, 0)\nend",
    "rails": "class Cart < ApplicationRecord\n  has_many :items\n  def total\n    items.sum(&:price)\n  end\nend",
    "bash": "sudo apt-get update\ncd /opt/shop && ./configure --prefix=/usr\nmake -j4\nsudo make install",
    "powershell": "$files = Get-ChildItem -Path C:\\logs\nforeach ($f in $files) {\n  Remove-Item $f.FullName\n}",
    "haskell": "total :: [Int] -> Int\ntotal [] = 0\ntotal (x:xs) = x + total xs\nmain = print (total [1, 2])",
    "sql of words alone": "SELECT name, age\nFROM people\nGROUP BY name\nORDER BY age DESC",
    "lower-case sql": "select u.name, count(o.id)\nfrom users u\njoin orders o on o.user_id = u.id\ngroup by u.name",
    "repl": ">>> rows = [3, 1, 2]\n>>> rows.sort()\n>>> print(rows[0] + 1)\n2",
    "one line": "function total(rows) { let sum = 0; for (const row of rows) { if (row.paid) { sum += row.price; } "
    "else { skip(row.id); } } console.log(sum); return sum.toFixed(2); } total(load());",
}
TRACES = {
    "python": "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    go()\nKeyError: 'id'",
    "log": "2025-03-01 10:02:11 INFO  starting worker 3\n2025-03-01 10:02:12 WARN  queue is full\n"
    "2025-03-01 10:02:15 ERROR worker 3 exited with code 137",
    "python on one line": 'Traceback (most recent call last): File "/app/shop/cart.py", line 31, in total '
    'File "/app/shop/rows.py", line 8, in price return row["price"] File "/app/shop/db.py", line 77, in get '
    "KeyError: price",
    "java": 'Exception in thread "main" java.lang.NullPointerException\n\tat shop.Cart.add(Cart.java:14)',
    "node": "TypeError: x is not a function\n    at load (/app/a.js:3:9)\n    at /app/b.js:10:1",
    "dotnet": "System.NullReferenceException: No object.\n   at Shop.Cart.Add(Int32 id) in C:\\Cart.cs:line 9",
    "ruby": "app.rb:4:in 'add': undefined method (NoMethodError)\n\tfrom app.rb:9:in 'main'",
    "go": "panic: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n\t/app/main.go:8 +0x1d",
    "rust": "error[E0382]: borrow of moved value\n --> src/main.rs:5:20",
    "php": "PHP Fatal error: Uncaught Error\nStack trace:\n#0 /app/a.php(7): add()\n#1 {main}",
    "gcc": "a.c:3:5: error: expected ';'\na.c:9:1: warning: no return\nmake: *** [all] Error 1",
    "npm": "npm ERR! code ENOENT\nnpm ERR! syscall open\nnpm ERR! path /app/package.json",
    "lua": "main.lua:3: attempt to index nil\nstack traceback:\n\tmain.lua:3: in main chunk",
}
# Put together here, so that no scanner takes this file for a leak.
SECRETS = [
    ".".join(["MTA4NzY1OTQzMjEwOTg3NjU0Mw", "Gh7k2Q", "q8Zr4LmN0pVx7TbY2cWd9KsE5uHj3FaG6iOo1R"]),
    "-".join(["xoxb", "2847193056", "5830271946", "Zr4LmN0pVx7TbY2cWd9KsE5u"]),
    "_".join(["ghp", "q8Zr4LmN0pVx7TbY2cWd9KsE5uHj3FaG6iOo"]),
    " ".join(["-----BEGIN PRIVATE", "KEY-----\n" + "q8Zr4LmN0pVx7TbY2cWd9KsE5uHj3FaG" * 2]),
    "/".join(["https://discord.com/api/v10/webhooks", "1087659432109876543", "q8Zr4LmN0pVx7TbY2cWd9KsE5uHj3FaG6i" * 2]),
    ":".join(["5830271946", "AAq8Zr4LmN0pVx7TbY2cWd9KsE5uHj3FaG6"]),
]


def thread(*bodies, title=None, markup="markdown"):
    posts = [Post(str(number), body, "ann") for number, body in enumerate(bodies)]
    return Thread(id="t", markup=markup, title=title, question=posts[0], replies=tuple(posts[1:]))


def ids(*bodies, title=None, markup="markdown", **options):
    return [tip.id for tip in find_tips(thread(*bodies, title=title, markup=markup), **options)]


def fenced(code):
    return f"```\n{code}\n```"
