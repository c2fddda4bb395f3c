// Sorts the students' table by the column whose heading is pressed.
const table = document.getElementById("students");
const words = new Intl.Collator(undefined, { numeric: true });
table.querySelectorAll("th").forEach((heading, column, headings) => {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = heading.className === "number" ? (a, b) => (a || -1) - (b || -1) : words.compare;
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => sign * compare(a.cells[column].textContent, b.cells[column].textContent));
    table.tBodies[0].append(...rows);
  });
});
