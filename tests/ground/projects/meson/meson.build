project('shop', 'c')

checks = executable('checks', 'tests/checks.c')
root = meson.project_source_root()

add_test_setup('sale', env: ['SHOP_SALE=1'])

test('adds tea', checks, args: 'adds tea', workdir: root)
test('adds tea twice', checks, args: 'adds tea twice', workdir: root)
test('totals', checks, args: 'cart totals', workdir: root, suite: 'cart')
test('totals', checks, args: 'stock totals', workdir: root, suite: 'stock')
test('counts', checks, args: 'stock counts', workdir: root, suite: 'stock')
test('waits', checks, args: 'stock waits', workdir: root, suite: 'stock', timeout: 10)
