"""The pages of `instrlower cov --html`, in Chromium."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support import run

# Only a failure waits this long, and the machine may be busy.
expect.set_options(timeout=30_000)

MAIN = """\
int sign(int), twice(int), sizes(void), far(int);
static int unused(void) {
  return 1;
}
int main(int argc, char **argv) {
  int sum = sizes() + far(argc);
  for (int i = 0; i < 3 && argc; i++)
    sum += twice(i) + sign(i + 1);
  if (argc > 5)
    return unused();
  return sum == 0;
}
"""
SIZES = """\
namespace shapes {
template <class T> int size() { return sizeof(T); }
}
extern "C" int sizes() { return shapes::size<char>() + shapes::size<long>(); }
"""
# Its two misses are many screens apart, among lines that wrap.
FILLER = f"  x += 1; // {'word ' * 60}\n" * 598
MISS = "  if (x < 0)\n    x = 0;\n"
FAR = "int far(int x) {\n" + MISS.join([FILLER] * 3) + "  while (x > 9) x--;\n  return x;\n}\n"

MARKUP = "</script></code><img src=x onerror=alert(1)>&amp;'"
HOSTILE = b"<img src=x onerror=alert(1)> \"'#?%41\n\xe9.c"
TERNARY = b"__attribute__((constructor)) static void f%d(void) { int x = 1; %s x ? x++ : x--; }"
# How each file is saved, and the text before its unrun stretch. Each has two such lines.
SAVED = {
    "crlf": (b"", b"\r\n", b""),
    "cr": (b"", b"\r", b""),
    "bom": ("\ufeff".encode(), b"\n", b""),
    "tabs": (b"", b"\n", b"\t\t"),
    "latin1": (b"", b"\n", "/* café ©± */".encode("latin-1")),
    "wide": (b"", b"\n", "/* 日本語 🦀 */".encode()),
    "long": (b"", b"\n", b"/* " + b"x" * 20_000 + b" */"),
}


def sources():
    files = {
        "main.c": MAIN,
        "lib/deep/er/sign.c": "int sign(int x) {\n  return x < 0 ? -1 : 1;\n}\n",
        "lib/twice.c": "int twice(int x) { return 2 * x; }\n",
        "lib/sizes.cpp": SIZES,
        "lib/far.c": FAR,
        os.fsdecode(b"odd/" + HOSTILE): (
            f'const char *f(void) asm("<img src=x>");\n'
            f'const char *f(void) {{ return "{MARKUP}"; }}\n'
        ),
    }
    files = {name: text.encode() for name, text in files.items()}
    for name, (start, end, before) in SAVED.items():
        files[f"saved/{name}.c"] = start + b"".join(TERNARY % (n, before) + end for n in (1, 2))
    return files


@pytest.fixture(scope="module")
def instrlower(pytestconfig):
    return Path(pytestconfig.getoption("--target-dir")).resolve() / "release/instrlower"


@pytest.fixture(scope="module")
def index(instrlower, tmp_path_factory):
    project = tmp_path_factory.mktemp("html") / "a #1 <project>"
    for name, text in sources().items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text)
    script = '"$CC" -w "$@" -o app && ./app'
    run(instrlower, "cov", "--html=out", "--", "sh", "-c", script, "-", *sources(), cwd=project)
    return project / "out/index.html"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    options = {
        "executable_path": chromium,
        "args": ["--disable-gpu", "--disable-quic"],
        # The sandbox does not work for root.
        "chromium_sandbox": os.geteuid() != 0,
    }
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as browser:
        yield browser


@contextmanager
def visit(browser, index, **options):
    """Fails if a page logs, throws, opens a dialog, or asks for anything outside its report."""
    with browser.new_context(offline=True, **options) as context:
        page, trouble, requests = context.new_page(), [], []
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(index.as_uri())
        yield page
        assert not trouble
        assert {url.startswith(index.parent.as_uri() + "/") for url in requests} == {True}


@pytest.fixture
def page(browser, index):
    with visit(browser, index) as page:
        yield page


def open_file(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


def directory(page, name):
    return page.locator("summary").filter(has=page.get_by_text(name, exact=True))


def names_in(page, name):
    rows = ":scope + ul > li > .name, :scope + ul > li > details > summary > .name"
    return directory(page, name).locator(rows)


def shown_files(page):
    return page.locator("#tree a").filter(visible=True)


def expect_linked(page, line):
    """The line is the only one picked out, and all of it is in view, below the header."""
    expect(page.locator(":target")).to_have_id(line)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    row, header = page.locator(f"#{line}"), page.locator("header").bounding_box()
    expect(row).to_have_css("outline-style", "solid")
    box = row.bounding_box()
    assert header["y"] == 0
    assert header["height"] <= box["y"] <= page.viewport_size["height"] - box["height"]


def test_the_figures_are_the_tables(page, instrlower, index):
    table = run(instrlower, "report", cwd=index.parent.parent).splitlines()

    def shares(name):
        (row,) = (line for line in table if name in line.lower())
        return [word for word in row.split() if word.endswith("%")]

    expect(page.locator(".totals b")).to_have_text(shares("total"))
    row = page.locator("li.row", has_text="main.c")
    expect(row.locator("b")).to_have_text(shares("main.c"))
    expect(row.get_by_title("Missed lines")).to_have_text("4")


def test_sorting(page):
    by_name = ["deep/er", "far.c", "sizes.cpp", "twice.c"]
    expect(names_in(page, "lib")).to_have_text(by_name)
    for column, order in [
        ("Name", by_name[::-1]),
        ("Missed lines", ["far.c", "deep/er", "sizes.cpp", "twice.c"]),
        ("Lines", ["far.c", "deep/er", "sizes.cpp", "twice.c"]),
        ("Lines", ["deep/er", "sizes.cpp", "twice.c", "far.c"]),
        # Files with no branches stay last.
        ("Branches", ["deep/er", "far.c", "sizes.cpp", "twice.c"]),
        ("Branches", ["far.c", "deep/er", "sizes.cpp", "twice.c"]),
    ]:
        page.get_by_role("button", name=column, exact=True).press("Enter")
        expect(names_in(page, "lib")).to_have_text(order)
    open_file(page, "far.c")
    page.go_back()
    expect(names_in(page, "lib")).to_have_text(order)


def test_folding_filtering_and_breadcrumbs(page):
    total = len(sources())
    expect(shown_files(page)).to_have_count(total)
    directory(page, "lib").click()
    expect(shown_files(page)).to_have_count(total - 4)
    page.get_by_role("button", name="Fold all", exact=True).click()
    expect(shown_files(page)).to_have_text(["main.c"])

    page.keyboard.type("/LIB/ si")
    expect(shown_files(page)).to_have_text(["sign.c", "sizes.cpp"])
    expect(page.locator("#shown")).to_have_text(f"2 of {total} files")
    expect(directory(page, "saved")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(shown_files(page)).to_have_text(["main.c"])

    page.keyboard.type("sign")
    open_file(page, "sign.c")
    expect(page.locator(".crumbs > *")).to_have_text(["a #1 <project>", "lib", "deep/er", "sign.c"])
    open_file(page, "deep/er")
    expect(shown_files(page)).to_have_text(["sign.c", "far.c", "sizes.cpp", "twice.c", "main.c"])
    page.get_by_role("button", name="Unfold all").click()
    expect(shown_files(page)).to_have_count(total)


def test_counts_branches_and_functions(page):
    open_file(page, "main.c")
    counts = ["0", "0", "0", "1", "1", "4", "3", "1", "0", "1", "1"]
    expect(page.locator("#source b")).to_have_text(counts)
    expect(page.locator("#source .missed > a")).to_have_text(["2", "3", "4", "10"])
    expect(page.locator("#source .partial > a")).to_have_text(["7", "9"])
    expect(page.locator("#L7 .branch > *")).to_have_text(["1", "T 3", "F 1", "2", "T 3", "F 0"])
    expect(page.locator("#source em")).to_have_text(["F 0", "T 0"])
    expect(page.locator("#L9 .k")).to_have_text("if")
    # A miss has a sign as well as a colour.
    assert "missed" in page.locator("#L10 b").aria_snapshot()
    assert "partly covered" in page.locator("#L9 b").aria_snapshot()
    expect(page.locator("#functions a > *")).to_have_text(["unused", "0", "main", "1"])
    page.locator("#functions a").last.click()
    expect_linked(page, "L5")

    page.go_back()
    page.go_back()
    open_file(page, "sizes.cpp")
    expect(page.locator("#functions a > *")).to_have_text(["size", "2", "sizes", "1"])
    expect(page.locator("#functions .heading").first).to_have_text("shapes")
    page.get_by_title("2 instantiations").click()
    expect(page.get_by_text("int shapes::size<long>()")).to_be_visible()


@pytest.mark.parametrize("width", [1280, 360])
def test_links_and_keys(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    fits = "document.documentElement.scrollWidth <= innerWidth"
    assert page.evaluate(fits)
    open_file(page, "far.c")
    assert page.evaluate(fits)
    expect(page.locator("#place")).to_have_text("2 misses")
    for key, line in [("n", "L600"), ("n", "L1200"), ("n", "L600"), ("p", "L1200"), ("p", "L600")]:
        page.keyboard.press(key)
        expect_linked(page, line)
    expect(page.locator("#place")).to_have_text("Miss 1 of 2")

    # The keys go on from where the reader has scrolled to.
    page.locator("#L1500").scroll_into_view_if_needed()
    page.locator("#previous").click()
    expect_linked(page, "L1200")

    before = page.locator("#L1201").bounding_box()
    page.locator("#L1201 > a").click()
    expect_linked(page, "L1201")
    assert page.locator("#L1201").bounding_box() == before
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect_linked(page, "L1201")


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.keyboard.press("t")
    assert not is_dark()
    open_file(page, "main.c")
    assert not is_dark()
    page.get_by_role("button", name="Theme").click()
    assert is_dark()
    page.emulate_media(color_scheme="light")
    assert not is_dark()


def test_names_and_source_stay_text(page):
    name = HOSTILE.decode(errors="replace").replace("\n", "␊")
    expect(page.locator("h1")).to_have_text("a #1 <project>")
    expect(page.locator("img")).to_have_count(0)
    open_file(page, name)
    expect(page).to_have_title(f"{name} · Coverage")
    expect(page.locator("#L2 .s")).to_have_text(f'"{MARKUP}"')
    assert page.locator("#functions a").get_attribute("title").endswith("<img src=x>")
    expect(page.locator("img")).to_have_count(0)


def test_the_policy_stops_a_script_that_is_not_ours(browser, index):
    with browser.new_page() as page:
        page.goto(index.as_uri())
        with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
            page.evaluate("""() => {
                document.body.setAttribute("onclick", "window.ran = true");
                document.body.click();
            }""")
        assert page.evaluate("window.ran") is None


def test_marks_fit_a_file_however_it_was_saved(page, index):
    for name, (_, _, before) in SAVED.items():
        (path,) = index.parent.glob(f"files/{name}-c-*")
        page.goto(path.as_uri())
        lines = [(TERNARY % (n, before)).decode(errors="replace") for n in (1, 2)]
        assert page.locator("#source code").all_text_contents() == lines
        assert page.locator("#source mark").all_text_contents() == ["x--", "x--"], name
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_without_javascript(browser, index):
    with visit(browser, index, java_script_enabled=False) as page:
        expect(page.locator("#filter")).to_be_hidden()
        directory(page, "saved").click()
        expect(shown_files(page)).to_have_count(len(sources()) - len(SAVED))
        open_file(page, "sign.c")
        expect(page.locator("#source mark")).to_have_text("-1")
        expect(page.locator("#L2 b")).to_have_text("3")


def test_changed_lines_and_notes(browser, project):
    text = "#include <unistd.h>\nint main(int n, char **v) {\n  n = n ? 1 : 2;\n%s  _exit(0);\n}\n"
    Path("a.c").write_text(text % "")
    run("git", "init")
    run("git", "add", "a.c")
    run("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "a")
    Path("a.c").write_text(text % "  n = n ? 3 : 4;\n")
    run("instrlower", "cov", "--html=out", "--diff=HEAD", "--", "sh", "-c", '"$CC" a.c && ./a.out')
    with visit(browser, project / "out/index.html") as page:
        expect(page.get_by_role("note").first).to_contain_text("ended abruptly")
        open_file(page, "a.c")
        expect(page.locator(".scope")).to_contain_text("changed since HEAD")
        expect(page.locator("#source code")).to_have_count(6)
        expect(page.locator("#source :has(> b) > a")).to_have_text(["4"])
        expect(page.locator("#source mark")).to_have_text(["4"])


def test_marks_fit_rustcs_lines_and_columns(project):
    """Unlike clang, it gives a byte order mark no columns, and ends no line at a lone CR."""
    line = "fn %s(x: bool) -> u8 { /* é\r */ if x { 1 } else { 22 } }\r\n"
    text = "\ufeff" + line % "f" + line % "g" + "fn main() { f(true); g(true); }"
    Path("a.rs").write_bytes(text.encode())
    run("rustc", "-Cinstrument-coverage", "a.rs")
    run("./a", env={"LLVM_PROFILE_FILE": "a.profraw"})
    run("instrlower", "report", "--profile=a.profraw", "--object=a", "--html=out")
    (page,) = Path("out/files").iterdir()
    marks = re.findall("id=L([0-9]).*<mark><span class=n>(.*)</span></mark>", page.read_text())
    assert marks == [("1", "22"), ("2", "22")]


def test_another_sites_directory_is_refused_before_the_command_runs(project):
    Path("index.html").write_text("mine")
    output = run("instrlower", "cov", "--html=.", "--", "touch", "ran", fails=True)
    assert "index.html is in the report's way" in output
    assert Path("index.html").read_text() == "mine"
    assert not Path("ran").exists()


def test_a_click_on_a_line_lists_its_tests(browser, project):
    text = "int main(int n, char **v) {\n  if (n > 2)\n    return 0;\n  if (n > 1)\n    n++;\n"
    Path("a.c").write_text(text + "  if (n > 9)\n    n++;\n}\n")
    script = '"$CC" a.c; ./a.out 1 2; INSTRLOWER_TEST=$1 ./a.out; INSTRLOWER_TEST=$2 ./a.out 1'
    run("instrlower", "cov", "--html=out", "--", "sh", "-c", script, "-", MARKUP, "two\nlines")
    with visit(browser, project / "out/index.html") as page:
        open_file(page, "a.c")
        for target, heading, names in [
            ("#L4 > code", "2 tests ran line 4", [MARKUP, r'"two\nlines"']),
            ("#L5 > a", "1 test ran line 5", [r'"two\nlines"']),
            ("#L3 > b", "It ran only outside any test", []),
            ("#L7 > code", "No test ran this line", []),
        ]:
            page.click(target)
            expect(page.locator(".tests h2")).to_have_text(heading)
            assert page.locator(".tests li").all_text_contents() == names
            page.click(target, position={"x": 2, "y": 2})
            expect(page.locator(".tests")).to_have_count(0)
