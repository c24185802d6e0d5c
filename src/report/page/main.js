/* Moving about, and the start. */

function drawTimeline() {
    view.width = Math.max(byId('lanes').clientWidth, GUTTER + 100);
    drawAxis();
    drawGantt();

    const pen = prepare('curves', view.width, charts.size * CURVE_HEIGHT);
    [...charts.values()].forEach((curves, i) => drawChart(pen, curves, i * CURVE_HEIGHT));
}

let isDue = false;

function redraw() {
    if (!isDue)
        requestAnimationFrame(() => { isDue = false; drawTimeline(); });
    isDue = true;
}

function moveTo(begin, length) {
    const whole = Math.max(data.end, 1);
    length = Math.min(Math.max(length, 100, whole / 1e12), whole);
    view.begin = Math.min(Math.max(begin, 0), whole - length);
    view.end = view.begin + length;
    redraw();
}

function zoom(factor, centre = (view.begin + view.end) / 2) {
    moveTo(centre - (centre - view.begin) * factor, (view.end - view.begin) * factor);
}

function makeMovable(canvas) {
    canvas.addEventListener('wheel', (event) => {
        const x = event.clientX - canvas.getBoundingClientRect().left;
        if (x < GUTTER)
            return;
        event.preventDefault();
        zoom(1.25 ** Math.sign(event.deltaY), timeAt(x));
    }, { passive: false });
    canvas.addEventListener('pointerdown', (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener('pointermove', (event) => {
        if (event.buttons)
            moveTo(timeAt(GUTTER - event.movementX), view.end - view.begin);
    });
    canvas.addEventListener('dblclick', () => moveTo(0, data.end));
}

function showTimeline() {
    makeLanes();
    makeLegend();
    makeCharts();
    ['gantt', 'curves'].forEach((id) => makeMovable(byId(id)));
    offerDetails('gantt', ganttDetails);
    offerDetails('curves', curveDetails);
    byId('zoom-in').onclick = () => zoom(0.5);
    byId('zoom-out').onclick = () => zoom(2);
    byId('zoom-all').onclick = () => moveTo(0, data.end);
    byId('show-messages').onchange = byId('show-path').onchange = byId('lanes').onscroll = redraw;
    addEventListener('resize', redraw);

    /* An address that ends in #2.5-2.6 opens at those seconds. */
    const [, begin, end] = /^#([\d.]+)-([\d.]+)$/.exec(location.hash) ?? [];
    if (end - begin > 0)
        moveTo(begin * 1e9, (end - begin) * 1e9);
    drawTimeline();
}

showSummary();
byId('timeline').hidden = !data.hasTimeline;
byId('communication').hidden = data.traffic.length === 0;
if (data.hasTimeline)
    showTimeline();
if (data.traffic.length > 0)
    showMatrix();
document.body.dataset.readyMs = Math.round(performance.now());
