const controls = document.querySelector("nav");
const findings = [...document.querySelectorAll("article")];

function filter() {
  const kinds = new Set([...controls.querySelectorAll("input:checked")].map((box) => box.value));
  const run = controls.querySelector("select")?.value;
  const words = controls.querySelector("[type=search]").value.toLowerCase().split(/\s+/);
  for (const finding of findings) {
    const text = finding.textContent.toLowerCase();
    finding.hidden =
      !kinds.has(finding.dataset.kind) ||
      Boolean(run && finding.dataset.run !== run) ||
      !words.every((word) => text.includes(word));
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  controls.querySelector("output").textContent = `${shown} of ${findings.length}`;
}

if (controls) {
  controls.hidden = false;
  controls.addEventListener("input", filter);
  // A link leads to its finding even where the filters hide it.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#finding-']");
    if (link) document.querySelector(link.hash).hidden = false;
  });
  filter();
}
