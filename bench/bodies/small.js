// Forms of 60 to 300 bytes, which are most of what a server gets.
const FORMS = {
  login: {
    user: 'reader42',
    password: 'correct horse battery!',
    remember: 'on',
    next: '/account/orders',
    token: '9f2c41d7ab',
  },
  search: { q: 'green tea', category: 'drinks', sort: 'price', page: '2', limit: '50', stock: '1' },
  token: { grant_type: 'refresh_token', refresh_token: 'b7d1e0c94a3f48d2a6e5'.repeat(4), client_id: 'shop-frontend' },
  contact: {
    name: 'Zoë Müller',
    email: 'zoe@post.example',
    subject: 'Order 10442',
    message:
      'Hello, the parcel came today, but the lid of the teapot was broken. Could you send another one? Thank you!',
  },
  sms: {
    sid: 'SM5f0c2b7e91d84a36',
    from: '+15550100',
    to: '+15550199',
    body: 'On my way',
    media: '0',
    status: 'received',
    country: 'US',
  },
  russian: { name: 'Мария', city: 'Казань', comment: 'Спасибо, всё пришло' },
  newsletter: { email: 'r.okafor+news@mail.example', list: 'weekly', consent: 'yes', source: 'footer' },
  cart: { product_id: '88213', variant: 'blue/XL', quantity: '2', csrf: 'Zk3+9dQe/7uVb1xT0aLm2w==' },
  address: {
    first: 'José',
    last: 'García López',
    street: 'Calle Mayor 12, 3º B',
    zip: '28013',
    city: 'Madrid',
    phone: '+34 600 000 000',
  },
}

export const SMALL_SHAPES = Object.fromEntries(
  Object.entries(FORMS).map(([name, form]) => [name, () => Object.entries(form)]),
)
