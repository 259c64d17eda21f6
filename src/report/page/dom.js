/* exported element, note, colourOf, keyOf, formatNumber */

// Children that are strings become text nodes, never markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function note(text) {
  return element('p', 'note', text || '');
}

// Okabe and Ito's colours, which colour-blind readers can tell apart, and then a spread of hues.
function colourOf(index, count) {
  const few = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#444444', '#8c6d31'];
  return count <= few.length ? few[index] : `hsla(${(205 + index * 137.5) % 360}, 55%, 44%, 0.8)`;
}

// The legend of a chart, if it has few enough lines to need one.
function keyOf(datasets) {
  if (datasets.length < 2 || datasets.length > 12) return [];
  return datasets.map(dataset => {
    const swatch = element('i', dataset.showLine === false ? 'dot' : '');
    swatch.style.color = dataset.borderColor;
    return element('span', 'key', swatch, dataset.label);
  });
}

const numberFormat = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 4});
function formatNumber(value) {
  return numberFormat.format(value);
}
