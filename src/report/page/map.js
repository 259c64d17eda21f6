/* global element, note, formatNumber */
/* exported drawMap */

// The fabric by tier, with hosts at the bottom.
//   block: {tiers: [{name, nodes: [name]}], links: [{from, to, load, pause}]}
//   from and to are [tier, index]; load and pause are {share, where}, of the worst port.

const MAP_WIDTH = 1064;
const MAP_MARGIN = 96;
const TIER_HEIGHT = 104;
const HEAT = [[214, 221, 229], [253, 204, 110], [240, 120, 50], [160, 20, 40]];

function shape(tag, attributes, tip) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (tip) node.appendChild(shape('title', {})).append(tip);
  return node;
}

function label(text, attributes) {
  const node = shape('text', attributes);
  node.append(text);
  return node;
}

function heatOf(share) {
  const at = Math.min(share, 0.999) * (HEAT.length - 1);
  const [low, high] = HEAT.slice(Math.floor(at));
  return `rgb(${low.map((channel, i) => Math.round(channel + (high[i] - channel) * (at % 1)))})`;
}

function placeOf(tiers, [tier, index]) {
  const pitch = (MAP_WIDTH - MAP_MARGIN) / tiers[tier].nodes.length;
  return {x: MAP_MARGIN + (index + 0.5) * pitch, y: 34 + (tiers.length - 1 - tier) * TIER_HEIGHT, pitch};
}

function linkShapes({tiers, links}, measure, full) {
  const verb = measure === 'load' ? 'sending' : 'paused';
  return [...links].sort((a, b) => a[measure].share - b[measure].share).map(link => {
    const [a, b] = [placeOf(tiers, link.from), placeOf(tiers, link.to)];
    const {share, where} = link[measure];
    const bend = a.y === b.y ? 50 : 0;
    return shape('path', {
      d: `M${a.x} ${a.y} Q${(a.x + b.x) / 2} ${(a.y + b.y) / 2 - bend} ${b.x} ${b.y}`,
      fill: 'none',
      stroke: heatOf(share / full),
      'stroke-width': (links.length > 200 ? 0.6 : 1.4) * (1 + 1.6 * share / full),
    }, `${where}: ${verb} ${formatNumber(100 * share)}% of the time`);
  });
}

function nodeShapes({tiers}) {
  return tiers.flatMap(({name, nodes}, tier) => {
    const {y, pitch} = placeOf(tiers, [tier, 0]);
    const room = 7 * Math.max(...nodes.map(node => node.length)) + 10;
    const isBoxed = tier > 0 && room < pitch;
    const shapes = [label(name, {x: 0, y: y + 4, 'font-weight': 600})];
    nodes.forEach((node, index) => {
      const {x} = placeOf(tiers, [tier, index]);
      const [width, height] = isBoxed ? [room, 22] : [Math.min(pitch - 3, 12), 12];
      shapes.push(shape('rect', {x: x - width / 2, y: y - height / 2, width, height, rx: tier ? 2 : 6,
        fill: '#fff', stroke: '#3d4654'}, node));
      const fits = x - room / 2 > 0 && x + room / 2 < MAP_WIDTH + 8;
      if (isBoxed || (tier === 0 && fits && index % Math.ceil(room / pitch) === 0)) {
        shapes.push(label(node, {x, y: y + (isBoxed ? 4 : 22), 'text-anchor': 'middle'}));
      }
    });
    return shapes;
  });
}

function drawMap(block, section) {
  const select = element('select', '', element('option', '', 'Load'), element('option', '', 'Pauses'));
  select.setAttribute('aria-label', 'Colour by');
  const ramp = element('span', 'ramp');
  ramp.style.background = `linear-gradient(to right, ${HEAT.map(colour => `rgb(${colour})`)})`;
  const scale = note();
  const picture = shape('svg', {viewBox: `0 0 ${MAP_WIDTH} ${(block.tiers.length - 1) * TIER_HEIGHT + 64}`});
  section.append(element('div', 'bar', select, scale), picture);
  const draw = () => {
    const measure = select.selectedIndex === 0 ? 'load' : 'pause';
    const most = block.links.reduce((share, link) => Math.max(share, link[measure].share), 0);
    const full = measure === 'pause' && most > 0 ? most : 1;
    scale.replaceChildren('0', ramp, `${formatNumber(100 * full)}% of the run spent ` +
      (measure === 'load' ? 'sending' : 'paused'));
    picture.replaceChildren(...linkShapes(block, measure, full), ...nodeShapes(block));
  };
  select.addEventListener('change', draw);
  draw();
}
