import { SkerryLive } from '/skerry-client/index.js';

const element = (id) => document.getElementById(id);
const euros = new Intl.NumberFormat('en', { style: 'currency', currency: 'EUR' });
const showProblem = (error) => (element('problem').textContent = error.message);

async function ask(method, path, body) {
  const response = await fetch(path, { method, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Fills a template through `textContent`, so nothing that a customer typed is read as HTML. */
function row(template, texts) {
  const item = element(template).content.firstElementChild.cloneNode(true);
  for (const [name, text] of Object.entries(texts)) item.querySelector(`.${name}`).textContent = text;
  return item;
}

async function buy(product) {
  element('problem').textContent = '';
  await ask('POST', '/api/orders', { product, note: element('note').value });
}

function productRow({ id, name, detail, cents }) {
  const item = row('product', { name, detail, price: euros.format(cents / 100) });
  const button = item.querySelector('button');
  button.ariaLabel = `Buy ${name}`;
  button.onclick = () => buy(id).catch(showProblem);
  return item;
}

function orderRow({ value: { item: name, note, cents, status } }) {
  const item = row('order', { name, detail: note, price: euros.format(cents / 100), status });
  item.dataset.status = status;
  return item;
}

function showConnection(connected) {
  element('connection').textContent = connected ? 'Live' : 'Reconnecting';
  element('connection').classList.toggle('live', connected);
}

async function openShop() {
  const { products, skerryUrl } = await ask('GET', '/api/shop');
  element('products').replaceChildren(...products.map(productRow));

  const live = new SkerryLive({
    url: skerryUrl,
    token: () => ask('POST', '/api/capability'),
    onConnection: showConnection,
    onError: showProblem,
  });
  // There is no filter here: the capability's own keeps other customers' orders out.
  await live.query(
    'orders',
    { sort: { field: 'placedAt', direction: 'desc' }, limit: 20 },
    { onChange: (orders) => element('orders').replaceChildren(...orders.map(orderRow)) },
  );
}

openShop().catch(showProblem);
