<?php

namespace Shop;

class Cart
{
    private const RATES = ['eur' => 100, 'usd' => 110];

    public static function total(array $cents, string $currency = 'eur'): int
    {
        return intdiv(array_sum($cents) * self::RATES[$currency], 100);
    }

    public static function count(array $cents): int
    {
        return count($cents);
    }

    public static function postage(): int
    {
        return ini_get('date.timezone') === 'Asia/Tokyo' ? 9 : 3;
    }
}
