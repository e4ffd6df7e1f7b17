<?xml version="1.0"?>
<phpunit bootstrap="tests/bootstrap.php" cacheResult="false">
  <testsuites>
    <testsuite name="unit">
      <directory>tests</directory>
    </testsuite>
  </testsuites>
</phpunit>
