// One of the user's kernels: which unit bounds it, and its source with cycles by line.

const cyclesText = (cycles) =>
  (cycles < 10 ? Number(cycles.toPrecision(2)) : Math.round(cycles)).toLocaleString("en");
const unitColour = (name) => (name === "scalar" ? "accent" : "kernel");

function sourceTable({ lines }) {
  const most = Math.max(...lines.map((line) => line.cycles ?? 0));
  const row = (line, i) => {
    const follows = lines[i - 1]?.file === line.file && lines[i - 1].line === line.line - 1;
    return {
      class: follows || i === 0 ? "" : "after-gap",
      cells: [
        line.line > 0 && (follows ? faint(line.line) : where(`${line.file}:${line.line}`)),
        line.cycles > 0 &&
          meter(unitColour(line.unit), line.cycles / most, cyclesText(line.cycles)),
        line.cycles > 0 && faint(line.unit),
        html("code", {}, line.text),
      ],
    };
  };
  const headings = ["Line", "Cycles in a call", "Busiest unit", "Source"];
  return html("div", { class: "source" }, table(headings, lines.map(row)));
}

function kernelView(kernel) {
  const most = Math.max(...kernel.units.map((unit) => unit.cycles));
  const unit = ({ name, cycles }) =>
    meter(unitColour(name), cycles / most, `${name} ${cyclesText(cycles)}`);
  return card(
    `Kernel ${shorten(kernel.name, 80)}`,
    [faint(`the mean of ${counted(kernel.calls, "call")}`), where(kernel.where)],
    html(
      "p",
      { class: "kernel-summary" },
      html("b", {}, `${cyclesText(kernel.cycles)} cycles predicted for a call`),
      `, bound by ${kernel.boundBy === "scalar" ? "scalar work" : kernel.boundBy}. `,
      `Vector work is ${percent(kernel.vectorShare)} of it.`,
    ),
    html("div", { class: "line" }, kernel.units.filter(({ cycles }) => cycles > 0).map(unit)),
    sourceTable(kernel),
    faint("The units run side by side, so the lines can add up to more than a call."),
  );
}
