// Runs inside a page of `-dump-html`, clicks on it, and leaves what it saw as the page's only text.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => [...new Set(all(selector).map((element) => element.textContent))].join(" ");
  const seen = [];
  const note = (what, value) => seen.push(`${what}: ${value}`);

  // Clicks on whatever is drawn where the element is.
  function click(element) {
    element.scrollIntoView({ block: "center", inline: "center" });
    const box = element.getBoundingClientRect();
    const hit = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    hit.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  }
  const escape = () => document.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));

  note("name", texts("h1"));
  note("injected", all("img, i").length + (window.injected ?? 0));
  note("bytes", all("#emit .bytes").map((bytes) => bytes.textContent).join(""));
  note("nodes", all(".node").length);

  click(all("#read a").find((link) => link.textContent.includes("product")));
  for (const pass of ["read", "legalize", "select", "regalloc", "emit"]) note(pass, texts(`#${pass} a.chosen`));
  note("bars", texts(".registers .chosen"));
  note("made", texts("#emit .related"));
  note("painted", getComputedStyle(all("#emit a.chosen")[0]).backgroundColor !== "rgba(0, 0, 0, 0)");
  const bar = all(".registers .chosen")[0];
  escape();
  note("cleared", all(".chosen, .related").length);
  click(bar);
  note("from a bar", texts("#read a.chosen"));
  escape();
  click(all(".node")[1]);
  note("from a node", texts("#read a.chosen, #select a.chosen"));

  click(all("#select h2 button")[0]);
  note("folded", all("#select .body")[0].offsetHeight);
  document.documentElement.textContent = seen.map((line) => `\n${encodeURI(line)}`).join("") + "\n";
}
